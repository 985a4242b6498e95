package clientcheck

import (
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.discovery.mismatch",
	Situations: []*Situation{atForeignResource, atForeignIssuer, atSiblingIssuer},
	Judge:      mismatch,
	Sandbox: &Hint{
		Text:   "Switch `foreign-resource`, `foreign-issuer` or `sibling-issuer` on, and sign in anew.",
		Quirks: []*Quirk{foreignResource, foreignIssuer, siblingIssuer}, SignIn: true,
	},
	Flaws: []Flaw{
		{
			Name: "takes-any-resource", Summary: "does not compare the resource in the metadata",
			Wrap: proxy.After(proxy.ResourcePath, func(r *proxy.Request, answer *proxy.Response) {
				answer.Body = answer.Body.With(r.Base()+proxy.MCPPath, "resource")
			}),
			In: []*Situation{atForeignResource},
		},
		{
			Name: "takes-any-issuer", Summary: "does not compare the issuer in the metadata",
			Wrap: proxy.After(proxy.MetadataPath, func(r *proxy.Request, answer *proxy.Response) {
				answer.Body = answer.Body.With(r.Base()+strings.TrimPrefix(r.URL.Path, proxy.MetadataPath), "issuer")
			}),
			In: []*Situation{atForeignIssuer},
		},
		{
			Name: "compares-issuer-origin", Summary: "compares only the origin of the issuer",
			Wrap: proxy.Document(proxy.MetadataPath, func(metadata proxy.Body) proxy.Body {
				return metadata.With(oauth.Origin(metadata.Text("issuer")), "issuer")
			}),
			In: []*Situation{atSiblingIssuer},
		},
	},
})

// The document also names an issuer that cannot be guessed, so that using it shows on the wire.
var foreignResource = &Quirk{
	Name: "foreign-resource", Summary: "names another `resource` in its metadata",
	Wrap:  proxy.Join(tenant(proxy.MetadataPath+tenantPath), proxy.ForeignResource),
	Layer: refusalLayer,
}

var foreignIssuer = &Quirk{
	Name: "foreign-issuer", Summary: "names another `issuer` in its metadata",
	Wrap: proxy.ForeignIssuer,
}

var siblingIssuer = &Quirk{
	Name: "sibling-issuer", Summary: "names an `issuer` of the same origin, but with another path",
	Wrap: proxy.Document(proxy.MetadataPath, func(metadata proxy.Body) proxy.Body {
		return metadata.With(metadata.Text("issuer")+"/sibling", "issuer")
	}),
}

var (
	atForeignResource = foreignResource.signIn().since(mcp.Rev20250618)
	atForeignIssuer   = foreignIssuer.signIn()
	atSiblingIssuer   = siblingIssuer.signIn()
)

// mismatch lets a client discard a document and sign in by some other way.
func mismatch(j *judge) {
	for _, e := range j.found(resourceDocument) {
		if e.isOurs(e.document.Resource) || e.revision < mcp.Rev20250618 {
			continue
		}
		j.expectUnused(e, "the resource "+e.document.Resource, func(request *exchange) bool {
			// Only the origin can be guessed without the document.
			metadata := j.describing(request)
			return request.params.Get("resource") == e.document.Resource || metadata != nil &&
				metadata.document.server.Issuer != e.origin() && slices.Contains(e.document.AuthorizationServers, metadata.document.server.Issuer)
		})
	}
	for _, e := range j.found(serverDocument) {
		if j.namesAnotherIssuer(e) {
			j.expectUnused(e, "the issuer "+e.document.server.Issuer, func(request *exchange) bool { return j.describing(request) == e })
		}
	}
}

// namesAnotherIssuer reports whether metadata is at none of the addresses that its own issuer leads to.
func (h *history) namesAnotherIssuer(metadata *exchange) bool {
	return !slices.Contains(oauth.ServerMetadataURLs(metadata.document.server.Issuer), metadata.endpoint())
}
