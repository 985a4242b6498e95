package clientcheck

import (
	"net/url"
	"slices"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:              "client.cimd.document",
	Situations:      []*Situation{documentOnly},
	Judge:           documentAddress,
	Untested:        documentOnly.Lacking,
	AnyConversation: true,
	Flaws: []Flaw{
		{Name: "document-at-origin", Summary: "has a metadata document whose address has no path", Wrap: withDocument("https://client.invalid")},
		{Name: "document-on-http", Summary: "has its metadata document on plain HTTP", Wrap: withDocument("http://client.invalid/client.json")},
	},
})

func documentAddress(j *judge) {
	for _, e := range j.all(authorization) {
		address, err := url.Parse(e.clientID())
		if err != nil || address.Scheme == "" || address.Host == "" {
			continue
		}
		valid := address.Scheme == "https" && address.Path != "" && address.User == nil &&
			!strings.Contains(e.clientID(), "#") && !hasDotSegment(address.Path)
		j.expect(valid, "an https address with a path, and without dot segments, fragment or user", address.Redacted(), e)
	}
}

func hasDotSegment(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(segment string) bool { return segment == "." || segment == ".." })
}

func withDocument(address string) proxy.Wrapper {
	return proxy.Before("/oauth", func(r *proxy.Request) {
		if strings.HasPrefix(r.Param("client_id"), "https://") {
			r.SetParam("client_id", address)
		}
	})
}
