package clientcheck

import (
	"net/http"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:        "client.discovery.prm",
	Completes: []*Situation{metadataElsewhere, metadataAtPath, metadataAtRoot},
	Judge:     resourceDiscovery,
	Sandbox: &Hint{
		Text:   "Switch `metadata-elsewhere` or `metadata-at-root` on, and sign in anew.",
		Quirks: []*Quirk{documentElsewhere, documentAtRoot}, SignIn: true,
	},
	Flaws: []Flaw{
		{
			Name: "ignores-challenge", Summary: "looks for resource metadata at the well-known addresses only",
			Wrap: unnamedMetadata,
			In:   []*Situation{metadataElsewhere}, Unseen: keepsMetadata,
		},
		{
			Name: "skips-root-metadata", Summary: "does not look for resource metadata at the root",
			Wrap: proxy.Around(proxy.ResourcePath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				if r.URL.Path == proxy.ResourcePath {
					return proxy.Bare(http.StatusNotFound)
				}
				return next(r)
			}),
			In: []*Situation{metadataAtRoot}, Unseen: keepsMetadata,
		},
	},
})

const unusualMetadataPath = "/about/protected-resource"

const keepsMetadata = "a client may have kept the metadata from an earlier sign-in"

var documentElsewhere = &Quirk{
	Name: "metadata-elsewhere", Summary: "has its resource metadata only where the challenge says",
	Wrap: proxy.Join(resourceMetadataAt(unusualMetadataPath), namedMetadata(unusualMetadataPath)), Layer: refusalLayer,
}

var documentAtRoot = &Quirk{
	Name: "metadata-at-root", Summary: "has its resource metadata only at the well-known address without the path",
	Wrap: proxy.Join(describesOrigin, resourceMetadataAt(proxy.ResourcePath), unnamedMetadata), Layer: pagingLayer,
}

var (
	metadataElsewhere = documentElsewhere.signIn()
	metadataAtPath    = duringSignIn("metadata-at-path", "has its resource metadata only at the well-known address with the path",
		resourceMetadataAt(proxy.ResourcePath+proxy.MCPPath), unnamedMetadata).since(mcp.Rev20251125)
	metadataAtRoot = documentAtRoot.signIn().since(mcp.Rev20251125)
)

func namedMetadata(path string) proxy.Wrapper {
	return proxy.Challenge(func(sent string) string { return strings.Replace(sent, proxy.ResourcePath+proxy.MCPPath, path, 1) })
}

// resourceMetadataAt serves the document at one address only.
func resourceMetadataAt(path string) proxy.Wrapper {
	return func(next proxy.Server) proxy.Server {
		return func(r *proxy.Request) *proxy.Response {
			switch {
			case r.URL.Path == path:
				r.URL.Path = proxy.ResourcePath + proxy.MCPPath
			case r.At(proxy.ResourcePath):
				return proxy.Bare(http.StatusNotFound)
			}
			return next(r)
		}
	}
}

// describesOrigin names the origin as the resource, as RFC 9728 §3.3 asks of a document at the root.
func describesOrigin(next proxy.Server) proxy.Server {
	return func(r *proxy.Request) *proxy.Response {
		if strings.TrimSuffix(r.Param("resource"), "/") == r.Base() {
			r.SetParam("resource", r.Base()+proxy.MCPPath)
		}
		return proxy.Document(proxy.ResourcePath, proxy.Set(r.Base(), "resource"))(next)(r)
	}
}

func resourceDiscovery(j *judge) {
	for _, e := range j.found(resourceDocument) {
		challenged := j.exchanges.before(e).last(isChallenged)
		if challenged == nil {
			continue
		}
		if named := challenged.challenge().ResourceMetadata; named == "" {
			j.inOrder(e, oauth.ResourceMetadataURLs(challenged.endpoint()))
		} else if named == e.URL {
			j.pass(e, challenged)
		}
	}
	if request := j.all(authorization).first(always); request != nil && j.Whole && len(j.found(resourceDocument)) == 0 {
		j.expectSearch(request)
	}
}

// expectSearch objects to a client that took the origin for the issuer before it had looked
// everywhere for the resource's metadata.
func (j *judge) expectSearch(request *exchange) {
	challenged := j.exchanges.before(request).last(isChallenged)
	if challenged == nil {
		return
	}
	var addresses []string
	if named := challenged.challenge().ResourceMetadata; named != "" {
		addresses = []string{named}
	} else if request.revision >= mcp.Rev20251125 {
		addresses = oauth.ResourceMetadataURLs(challenged.endpoint())
	}
	for _, address := range addresses {
		if j.exchanges.first(func(e *exchange) bool { return e.endpoint() == address }) == nil {
			j.broken("a request for "+strings.TrimPrefix(address, request.origin()), "an authorization without the resource's metadata", request, challenged)
		}
	}
}
