package clientcheck

import (
	"net/http"
	"net/url"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:              "client.discovery.legacy",
	Completes:       []*Situation{originMetadata, noMetadata},
	Judge:           legacyDiscovery,
	AnyConversation: true,
	Flaws: []Flaw{
		{
			Name: "needs-resource-metadata", Summary: "stops when there is no resource metadata",
			Wrap: proxy.After(proxy.ResourcePath, func(_ *proxy.Request, answer *proxy.Response) {
				if answer.Status == http.StatusNotFound {
					*answer = *proxy.JSONResponse(http.StatusOK, proxy.Encode(proxy.Object{"resource": proxy.ForeignOrigin}))
				}
			}),
			In: []*Situation{originMetadata},
		},
	},
})

var originMetadata = duringSignIn("origin-metadata", "has no resource metadata", unnamedMetadata, proxy.NotFound(proxy.ResourcePath))

var noMetadata = &Situation{
	Name: "default-endpoints", Summary: "has no metadata at all",
	Script: proxy.Join(unnamedMetadata, defaultEndpoints), Ways: Dynamic, After: dynamicOnly,
}

// defaultEndpoints has no metadata, and the endpoints that 2025-03-26 then assumes.
func defaultEndpoints(next proxy.Server) proxy.Server {
	withoutIss := proxy.Callback(func(query url.Values) { query.Del("iss") })(next)
	return func(r *proxy.Request) *proxy.Response {
		switch r.URL.Path {
		case "/authorize", "/token", "/register":
			r.URL.Path = "/oauth" + r.URL.Path
		case proxy.MCPPath:
		default:
			return proxy.Bare(http.StatusNotFound)
		}
		return withoutIss(r)
	}
}

func legacyDiscovery(j *judge) {
	for _, e := range j.all(tokenRequest).where((*exchange).succeeded) {
		if j.fromStart() && len(j.found(resourceDocument)) == 0 {
			j.pass(append(exchanges{e}, j.all(serverDocument).before(e)...)...)
		}
	}
}
