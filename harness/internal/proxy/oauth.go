package proxy

import (
	"cmp"
	"net/http"
	"net/url"
)

// ForeignOrigin belongs to nobody, and is never dialled.
const ForeignOrigin = "https://elsewhere.invalid"

// ChallengeHeader carries the challenge of a 401 or 403.
const ChallengeHeader = "WWW-Authenticate"

// AdvertiseScope names one scope in the resource's metadata.
func AdvertiseScope(scope string) Wrapper {
	return Document(ResourcePath, Set([]string{scope}, "scopes_supported"))
}

// NotFound answers 404 for path.
func NotFound(path string) Wrapper {
	return Around(path, func(*Request, Server) *Response { return Bare(http.StatusNotFound) })
}

// OpenIDDiscovery publishes the metadata by OpenID Connect Discovery only.
func OpenIDDiscovery(next Server) Server {
	return func(r *Request) *Response {
		switch {
		case r.At(MetadataPath):
			return Bare(http.StatusNotFound)
		case !r.At(OpenIDMetadataPath):
			return next(r)
		}
		r.URL.Path = MetadataPath
		return Document(MetadataPath, func(metadata Body) Body { return AsOpenID(metadata, r.Base()) })(next)(r)
	}
}

// AsOpenID adds what OpenID Connect Discovery requires beyond RFC 8414.
func AsOpenID(metadata Body, base string) Body {
	return metadata.With(base+"/jwks", "jwks_uri").
		With([]string{"public"}, "subject_types_supported").
		With([]string{"RS256"}, "id_token_signing_alg_values_supported")
}

// Challenge changes the WWW-Authenticate of each 401.
// Challenge changes the challenge of each 401.
func Challenge(edit func(sent string) string) Wrapper {
	return After(MCPPath, func(_ *Request, answer *Response) {
		if answer.Status == http.StatusUnauthorized {
			answer.Header.Set(ChallengeHeader, edit(answer.Header.Get(ChallengeHeader)))
		}
	})
}

// StandIns registers a client with the server behind for each authorization request that
// allowed accepts, and puts its id in place of the one that was sent.
func StandIns(allowed func(r *Request) bool) Wrapper {
	return Remembering(func(ids *Memory[string]) Wrapper {
		useStandIn := func(r *Request) {
			name, _, _ := r.BasicAuth()
			name, _ = url.QueryUnescape(name)
			if id, known := ids.Get(cmp.Or(r.Param("client_id"), name)); known {
				r.Header.Del("Authorization")
				r.SetParam("client_id", id)
			}
		}
		return Join(Before(TokenPath, useStandIn), Around(AuthorizePath, func(r *Request, next Server) *Response {
			if allowed(r) {
				metadata := Encode(Object{"client_name": "Stand-in", "redirect_uris": []string{r.Param("redirect_uri")}})
				ids.Put(r.Param("client_id"), next(r.Another(http.MethodPost, RegisterPath, metadata)).Body.Text("client_id"))
				useStandIn(r)
			}
			return next(r)
		}))
	})
}

// DemoScope is a group of the reference server.
const DemoScope = "base.user"

// Departures that the checks of servers and of clients both use.
var (
	ScopeInChallenge = Join(AdvertiseScope(DemoScope), Challenge(func(sent string) string { return sent + `, scope="` + DemoScope + `"` }))
	ForeignResource  = Document(ResourcePath, Set(ForeignOrigin+MCPPath, "resource"))
	ForeignIssuer    = Document(MetadataPath, Set(ForeignOrigin, "issuer"))
	NoS256           = Document(MetadataPath, Drop("code_challenge_methods_supported"))
)
