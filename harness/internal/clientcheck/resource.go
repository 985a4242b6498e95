package clientcheck

import (
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.resource",
	Situations: []*Situation{signIn, tokenExpires, tokenIsBrief},
	Judge:      resource,
	Sandbox:    &Hint{Text: "Sign in.", SignIn: true},
	Flaws: []Flaw{
		{
			Name: "no-resource", Summary: "leaves resource out of its token requests",
			Wrap: proxy.Before(proxy.TokenPath, func(r *proxy.Request) { r.SetParam("resource", "") }),
			In:   []*Situation{signIn},
		},
	},
})

func resource(j *judge) {
	for _, e := range j.exchanges.where(func(e *exchange) bool { return e.kind == authorization || e.kind == tokenRequest }) {
		want, sent := "resource="+e.origin()+"/mcp", e.params.Get("resource")
		// Following a document that names another resource is a fault of discovery.
		named := j.found(resourceDocument).before(e).last(func(metadata *exchange) bool { return metadata.document.Resource == sent })
		switch {
		case sent == "" && isRefresh(e):
			j.warn(want, "a refresh without it", e)
		case sent == "":
			j.broken(want, e.label()+" without it", e)
		default:
			j.expect(!strings.Contains(sent, "#") && (e.isOurs(sent) || named != nil), want, sent, e)
		}
	}
}
