package clientcheck

import (
	"cmp"
	"net/http"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID: "client.sse.get-accept", HTTP: true,
	Situations: []*Situation{Plain},
	Judge:      listeningRequests,
	Untested:   inapplicable("the client opens no stream with GET"),
	Sandbox:    &Hint{},
	Flaws: []Flaw{
		{
			Name: "listens-for-json", Summary: "accepts only JSON on its GET",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if r.Method == http.MethodGet {
					r.Header.Set("Accept", mcp.MediaJSON)
				}
			}),
		},
	},
})

func listeningRequests(j *judge) {
	const want = "an Accept header with " + mcp.MediaStream
	for _, get := range j.all(rpc).where(func(e *exchange) bool { return e.Method == http.MethodGet && e.opening != nil }) {
		header, listed := get.accepted()
		switch {
		case slices.Contains(listed, mcp.MediaStream):
			j.pass(get)
		case slices.Contains(listed, "*/*"), slices.Contains(listed, "text/*"):
			j.warn(want, header, get)
		default:
			j.broken(want, cmp.Or(header, "a GET without the header"), get)
		}
	}
}
