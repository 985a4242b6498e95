package fault

import (
	"bytes"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

// compatOAuthFaults are legal, and were reported because a real client broke on them.
var compatOAuthFaults = []Fault{
	{
		Name: "head-not-challenged", Breaks: "compat.oauth.probe",
		Summary: "answers HEAD with 405 before it looks for a token",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if r.Method == http.MethodHead {
				answer.Status = http.StatusMethodNotAllowed
			}
		}),
	},
	{
		Name: "metadata-only-where-named", Breaks: "compat.oauth.well-known",
		Summary: "serves its resource metadata only at the address that the challenge names",
		Wrap: proxy.Join(
			proxy.Challenge(func(sent string) string {
				return strings.Replace(sent, proxy.ResourcePath+proxy.MCPPath, proxy.ResourcePath+"?named", 1)
			}),
			refusing(proxy.ResourcePath, "invalid_request", func(r *Request) bool { return r.URL.RawQuery == "" }),
		),
	},
	{
		Name: "catch-all-page", Breaks: "compat.oauth.metadata-html",
		Summary: "answers a well-known address that it does not serve with its home page",
		Wrap: proxy.Around(proxy.OpenIDMetadataPath, func(*Request, Server) *Response {
			return proxy.Typed(http.StatusOK, "text/html", Body("<h1>Welcome</h1>"))
		}),
	},
	{
		Name: "resource-is-origin", Breaks: "compat.oauth.address",
		Summary: "names its origin as the resource, and not the endpoint",
		Wrap: proxy.Document(proxy.ResourcePath, func(metadata Body) Body {
			return metadata.With(strings.TrimSuffix(metadata.Text("resource"), proxy.MCPPath), "resource")
		}),
	},
	{
		Name: "token-endpoint-without-cors", Breaks: "compat.oauth.cors",
		Summary: "lets no web page read the token endpoint's answers",
		Wrap:    proxy.After(proxy.TokenPath, func(_ *Request, answer *Response) { answer.Header.Del("Access-Control-Allow-Origin") }),
	},
	{
		Name: "app-scheme-refused", Breaks: "compat.oauth.custom-scheme",
		Summary: "refuses a registration that lists an app's own scheme among others",
		Wrap:    refusingRegistrations("cursor://"),
	},
	{
		Name: "secret-request-refused", Breaks: "compat.oauth.secret-request",
		Summary: "refuses a registration that asks for a secret",
		Wrap:    refusingRegistrations(postMethod),
	},
	{
		Name: "device-grant-refused", Breaks: "compat.oauth.extra-metadata",
		Summary: "refuses a registration that adds the device-code grant",
		Wrap:    refusingRegistrations("device_code"),
	},
	{
		Name: "scope-must-be-registered", Breaks: "compat.oauth.unregistered-scope",
		Summary: "refuses its advertised scope to a client that registered without it",
		Wrap: proxy.Remembering(func(unscoped *proxy.Memory[bool]) proxy.Wrapper {
			return proxy.Join(
				proxy.After(proxy.RegisterPath, func(r *Request, answer *Response) { unscoped.Put(answer.Body.Text("client_id"), !r.Body.Has("scope")) }),
				refusing(proxy.AuthorizePath, "invalid_scope", func(r *Request) bool {
					isUnscoped, _ := unscoped.Get(r.Param("client_id"))
					return isUnscoped && r.Param("scope") != ""
				}),
			)
		}),
	},
	{
		Name: "registration-with-blanks", Breaks: "compat.oauth.parsable",
		Summary: `answers a registration with "client_uri":"" and "contacts":null`,
		Wrap:    proxy.Document(proxy.RegisterPath, func(client Body) Body { return client.With("", "client_uri").With(nil, "contacts") }),
	},
	{
		Name: "metadata-with-null", Breaks: "compat.oauth.parsable",
		Summary: "has null for a member of its metadata",
		Wrap:    proxy.Document(proxy.MetadataPath, proxy.Set(nil, "service_documentation")),
	},
	{
		Name: "tokens-with-null", Breaks: "compat.oauth.parsable",
		Summary: `sends tokens with "id_token":null`,
		Wrap:    proxy.Document(proxy.TokenPath, proxy.Set(nil, "id_token")),
	},
	{
		Name: "localhost-port-fixed", Breaks: "compat.oauth.localhost-port",
		Summary: "holds a client on localhost to the port that it registered",
		Wrap:    proxy.Remembering(exactRedirects),
	},
	{
		Name: "unknown-client-as-bad-grant", Breaks: "compat.oauth.unknown-client",
		Summary: "answers a client that it has forgotten with invalid_grant",
		Wrap: proxy.After(proxy.TokenPath, func(_ *Request, answer *Response) {
			if answer.Body.Text("error") == "invalid_client" {
				*answer = *proxy.OAuthError("invalid_grant")
			}
		}),
	},
	{
		Name: "registrations-limited", Breaks: "compat.oauth.throttling",
		Summary: "answers the fourth registration with 429",
		Wrap:    rationed(3, http.StatusTooManyRequests),
	},
	{
		Name: "client-quota", Breaks: "compat.oauth.throttling",
		Summary: "answers the fourth registration with 403",
		Wrap:    rationed(3, http.StatusForbidden),
	},
	{
		Name: "form-action-limited", Breaks: "compat.oauth.form-action",
		Summary: "limits where its consent form may lead",
		Wrap:    pageHeader("Content-Security-Policy", "form-action 'self' http://127.0.0.1:*"),
	},
	{
		Name: "redirect-308", Breaks: "compat.oauth.form-redirect",
		Summary: "leaves the consent form with 308, which posts it on to the client",
		Wrap:    restatus(decisionPath, http.StatusSeeOther, http.StatusPermanentRedirect),
	},
	{
		Name: "no-referrer-pages", Breaks: "compat.oauth.referrer-policy",
		Summary: "hides the origin of its own forms, and then refuses them",
		Wrap:    pageHeader("Referrer-Policy", "no-referrer"),
	},
	{
		Name: "opener-cut-off", Breaks: "compat.oauth.opener-policy",
		Summary: "cuts a sign-in popup off from the page that opened it",
		Wrap:    pageHeader("Cross-Origin-Opener-Policy", "same-origin"),
	},
	{
		Name: "long-state-refused", Breaks: "compat.oauth.state",
		Summary: "refuses a state of more than 512 characters",
		Wrap:    refusing(proxy.AuthorizePath, "invalid_request", func(r *Request) bool { return len(r.Param("state")) > 512 }),
	},
	{
		Name: "offline-access-refused", Breaks: "compat.oauth.scope",
		Summary: "refuses offline_access, which it advertises",
		Wrap:    refusing(proxy.AuthorizePath, "invalid_scope", func(r *Request) bool { return strings.Contains(r.Param("scope"), "offline_access") }),
	},
	{
		Name: "resource-required", Breaks: "compat.oauth.resource-absent",
		Summary: "refuses a token request without resource",
		Wrap:    refusing(proxy.TokenPath, "invalid_target", func(r *Request) bool { return r.Param("resource") == "" }),
	},
	{
		Name: "resource-slash-refused", Breaks: "compat.oauth.resource-spelling",
		Summary: "refuses its resource with a slash at the end",
		Wrap:    refusing(proxy.AuthorizePath, "invalid_target", func(r *Request) bool { return strings.HasSuffix(r.Param("resource"), "/") }),
	},
	{
		Name: "four-minute-tokens", Breaks: "compat.oauth.token-lifetime",
		Summary: "issues access tokens that last four minutes",
		Wrap:    proxy.Document(proxy.TokenPath, proxy.Set(240, "expires_in")),
	},
	{
		Name: "session-bound-to-token", Breaks: "compat.oauth.session-refresh",
		Summary: "forgets a session when its access token is replaced",
		Wrap:    sessionsBoundToTokens,
	},
	{
		Name: "duplicate-refresh-ends-grant", Breaks: "compat.oauth.refresh-race",
		Summary: "ends the grant when a refresh comes twice",
		Wrap:    duplicateEndsGrant,
	},
}

func refusingRegistrations(mention string) proxy.Wrapper {
	return refusing(proxy.RegisterPath, "invalid_client_metadata", func(r *Request) bool { return bytes.Contains(r.Body, []byte(mention)) })
}

func pageHeader(name, value string) proxy.Wrapper {
	return proxy.After(proxy.AuthorizePath, func(_ *Request, answer *Response) { answer.Header.Set(name, value) })
}

// rationed refuses every registration after the first few.
func rationed(allowed int64, status int) proxy.Wrapper {
	return func(server Server) Server {
		var sent atomic.Int64
		return proxy.Around(proxy.RegisterPath, func(r *Request, next Server) *Response {
			if sent.Add(1) > allowed {
				return proxy.JSONResponse(status, proxy.Encode(proxy.Object{"error": "too_many_clients"}))
			}
			return next(r)
		})(server)
	}
}

var sessionsBoundToTokens = proxy.Remembering(func(tokens *proxy.Memory[string]) proxy.Wrapper {
	return proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
		if token, known := tokens.Get(r.Header.Get(mcp.HeaderSession)); known && token != bearerToken(r) {
			return proxy.Bare(http.StatusNotFound)
		}
		answer := next(r)
		tokens.Put(answer.Header.Get(mcp.HeaderSession), bearerToken(r))
		return answer
	})
})

// duplicateEndsGrant refuses the successor of a refresh token that came twice.
func duplicateEndsGrant(server Server) Server {
	var mu sync.Mutex
	successors, ended := map[string]string{}, map[string]bool{}
	return proxy.Around(proxy.TokenPath, func(r *Request, next Server) *Response {
		mu.Lock()
		defer mu.Unlock()
		token := r.Param("refresh_token")
		if successor, replaced := successors[token]; replaced || ended[token] {
			ended[successor] = successor != ""
			return proxy.OAuthError("invalid_grant")
		}
		answer := next(r)
		if token != "" && answer.Status == http.StatusOK {
			successors[token] = answer.Body.Text("refresh_token")
		}
		return answer
	})(server)
}
