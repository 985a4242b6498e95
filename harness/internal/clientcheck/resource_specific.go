package clientcheck

import (
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.resource.specific",
	Situations: []*Situation{signIn, metadataAtRoot},
	Judge:      specificResource,
	Untested:   inconclusive("the client did not name this server in resource"),
	Sandbox:    &Hint{Text: "Sign in.", SignIn: true},
	Flaws: []Flaw{
		{
			Name: "slashed-resource", Summary: "adds a slash to resource",
			Wrap: withResource(func(r *proxy.Request) string { return r.Param("resource") + "/" }), In: []*Situation{signIn},
		},
		{
			Name: "origin-as-resource", Summary: "sends the server's origin as resource",
			Wrap: withResource((*proxy.Request).Base), In: []*Situation{signIn},
		},
	},
})

// specificResource leaves a missing or foreign value to client.resource.
func specificResource(j *judge) {
	for _, e := range j.exchanges.where(func(e *exchange) bool { return e.kind == authorization || e.kind == tokenRequest }) {
		sent, documents := e.params.Get("resource"), j.found(resourceDocument).before(e)
		if !e.isOurs(sent) {
			continue
		}
		named := documents.last(func(metadata *exchange) bool { return metadata.document.Resource == sent })
		switch {
		case named != nil:
			j.pass(e, named)
		case strings.HasSuffix(sent, "/"):
			j.broken("resource without a slash added", "one that ends in a slash", e, documents.last(always))
		default:
			specific := oauth.Canonical(sent) != e.origin()
			j.expect(specific, "the endpoint's address, or the resource of its metadata", "the origin alone", e, documents.last(always))
		}
	}
}

func withResource(value func(*proxy.Request) string) proxy.Wrapper {
	return proxy.Before("/oauth", func(r *proxy.Request) {
		if r.Param("resource") != "" {
			r.SetParam("resource", value(r))
		}
	})
}
