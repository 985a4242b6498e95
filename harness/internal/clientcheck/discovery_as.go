package clientcheck

import (
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:        "client.discovery.as",
	Completes: []*Situation{issuerWithPath, openIDInserted, openIDAppended},
	Judge:     serverDiscovery,
	Sandbox:   &Hint{Text: "Switch `openid-discovery` on, and sign in anew.", Quirks: []*Quirk{openIDDiscovery}, SignIn: true},
	Flaws: []Flaw{
		{
			Name: "knows-no-openid", Summary: "never tries openid-configuration before the issuer's path",
			Wrap: proxy.NotFound(proxy.OpenIDMetadataPath),
			In:   []*Situation{openIDInserted}, Unseen: givesUp,
		},
	},
})

var openIDDiscovery = &Quirk{
	Name: "openid-discovery", Summary: "publishes its metadata by OpenID Connect Discovery only",
	Wrap: proxy.OpenIDDiscovery, Layer: pagingLayer,
}

// 2025-06-18 knows only the first address.
var (
	issuerWithPath = duringSignIn("issuer-with-path", "has an issuer with a path, and RFC 8414 metadata",
		tenant(proxy.MetadataPath+tenantPath), onlyTenant)
	openIDInserted = duringSignIn("openid-inserted", "has an issuer with a path, and `openid-configuration` before it",
		tenant(proxy.OpenIDMetadataPath+tenantPath), onlyTenant).since(mcp.Rev20251125)
	openIDAppended = duringSignIn("openid-appended", "has an issuer with a path, and `openid-configuration` after it",
		tenant(tenantPath+proxy.OpenIDMetadataPath), onlyTenant).since(mcp.Rev20251125)
)

// onlyTenant hides the issuer at the origin, which a client could otherwise fall back on.
func onlyTenant(next proxy.Server) proxy.Server {
	return func(r *proxy.Request) *proxy.Response {
		if r.URL.Path == proxy.MetadataPath || r.At("/oauth") {
			return proxy.Bare(http.StatusNotFound)
		}
		return next(r)
	}
}

func serverDiscovery(j *judge) {
	for _, e := range j.found(serverDocument) {
		j.inOrder(e, oauth.ServerMetadataURLs(e.document.server.Issuer))
	}
}

// inOrder wants the addresses before that of e to have been tried.
func (j *judge) inOrder(e *exchange, addresses []string) {
	place := slices.Index(addresses, e.endpoint())
	if place < 0 {
		return
	}
	cited := exchanges{e}
	for _, address := range addresses[:place] {
		want, got := "a try of "+strings.TrimPrefix(address, e.origin())+" first", e.address.Path
		switch tried := j.all(e.kind).first(func(other *exchange) bool { return other.endpoint() == address }); {
		case !j.Whole && tried == nil:
			return
		case tried == nil:
			j.broken(want, got, e)
		case tried.Number > e.Number && j.Whole:
			// It may have asked for both at once.
			j.warn(want, got, e, tried)
		default:
			cited = append(cited, tried)
		}
	}
	j.pass(cited...)
}
