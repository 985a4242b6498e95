package fault

import (
	"bytes"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/mcpconform/clients/mcp"
)

// compatOAuthFaults are legal, and were reported because a real client broke on them.
var compatOAuthFaults = []Fault{
	{
		Name: "head-not-challenged", Breaks: "compat.oauth.probe",
		Summary: "answers HEAD with 405 before it looks for a token",
		Wrap: after(mcpPath, func(r *Request, answer *Response) {
			if r.Method == http.MethodHead {
				answer.Status = http.StatusMethodNotAllowed
			}
		}),
	},
	{
		Name: "metadata-only-where-named", Breaks: "compat.oauth.well-known",
		Summary: "serves its resource metadata only at the address that the challenge names",
		Wrap: all(
			challenge(func(sent string) string { return strings.Replace(sent, resourcePath+mcpPath, resourcePath+"?named", 1) }),
			refusing(resourcePath, "invalid_request", func(r *Request) bool { return r.URL.RawQuery == "" }),
		),
	},
	{
		Name: "catch-all-page", Breaks: "compat.oauth.metadata-html",
		Summary: "answers a well-known address that it does not serve with its home page",
		Wrap: around(openIDMetadataPath, func(*Request, Server) *Response {
			return typed(http.StatusOK, "text/html", Body("<h1>Welcome</h1>"))
		}),
	},
	{
		Name: "resource-is-origin", Breaks: "compat.oauth.address",
		Summary: "names its origin as the resource, and not the endpoint",
		Wrap: document(resourcePath, func(metadata Body) Body {
			return metadata.with(strings.TrimSuffix(metadata.text("resource"), mcpPath), "resource")
		}),
	},
	{
		Name: "token-endpoint-without-cors", Breaks: "compat.oauth.cors",
		Summary: "lets no web page read the token endpoint's answers",
		Wrap:    after(tokenPath, func(_ *Request, answer *Response) { answer.Header.Del("Access-Control-Allow-Origin") }),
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
		Wrap: remembering(func(unscoped *memory[bool]) wrapper {
			return all(
				after(registerPath, func(r *Request, answer *Response) { unscoped.put(answer.Body.text("client_id"), !r.Body.has("scope")) }),
				refusing(authorizePath, "invalid_scope", func(r *Request) bool {
					isUnscoped, _ := unscoped.get(r.param("client_id"))
					return isUnscoped && r.param("scope") != ""
				}),
			)
		}),
	},
	{
		Name: "registration-with-blanks", Breaks: "compat.oauth.parsable",
		Summary: `answers a registration with "client_uri":"" and "contacts":null`,
		Wrap:    document(registerPath, func(client Body) Body { return client.with("", "client_uri").with(nil, "contacts") }),
	},
	{
		Name: "metadata-with-null", Breaks: "compat.oauth.parsable",
		Summary: "has null for a member of its metadata",
		Wrap:    document(metadataPath, set(nil, "service_documentation")),
	},
	{
		Name: "tokens-with-null", Breaks: "compat.oauth.parsable",
		Summary: `sends tokens with "id_token":null`,
		Wrap:    document(tokenPath, set(nil, "id_token")),
	},
	{
		Name: "localhost-port-fixed", Breaks: "compat.oauth.localhost-port",
		Summary: "holds a client on localhost to the port that it registered",
		Wrap:    remembering(exactRedirects),
	},
	{
		Name: "unknown-client-as-bad-grant", Breaks: "compat.oauth.unknown-client",
		Summary: "answers a client that it has forgotten with invalid_grant",
		Wrap: after(tokenPath, func(_ *Request, answer *Response) {
			if answer.Body.text("error") == "invalid_client" {
				*answer = *oauthError("invalid_grant")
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
		Wrap:    refusing(authorizePath, "invalid_request", func(r *Request) bool { return len(r.param("state")) > 512 }),
	},
	{
		Name: "offline-access-refused", Breaks: "compat.oauth.scope",
		Summary: "refuses offline_access, which it advertises",
		Wrap:    refusing(authorizePath, "invalid_scope", func(r *Request) bool { return strings.Contains(r.param("scope"), "offline_access") }),
	},
	{
		Name: "resource-required", Breaks: "compat.oauth.resource-absent",
		Summary: "refuses a token request without resource",
		Wrap:    refusing(tokenPath, "invalid_target", func(r *Request) bool { return r.param("resource") == "" }),
	},
	{
		Name: "resource-slash-refused", Breaks: "compat.oauth.resource-spelling",
		Summary: "refuses its resource with a slash at the end",
		Wrap:    refusing(authorizePath, "invalid_target", func(r *Request) bool { return strings.HasSuffix(r.param("resource"), "/") }),
	},
	{
		Name: "four-minute-tokens", Breaks: "compat.oauth.token-lifetime",
		Summary: "issues access tokens that last four minutes",
		Wrap:    document(tokenPath, set(240, "expires_in")),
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

func refusingRegistrations(mention string) wrapper {
	return refusing(registerPath, "invalid_client_metadata", func(r *Request) bool { return bytes.Contains(r.Body, []byte(mention)) })
}

func pageHeader(name, value string) wrapper {
	return after(authorizePath, func(_ *Request, answer *Response) { answer.Header.Set(name, value) })
}

// rationed refuses every registration after the first few.
func rationed(allowed int64, status int) wrapper {
	return func(server Server) Server {
		var sent atomic.Int64
		return around(registerPath, func(r *Request, next Server) *Response {
			if sent.Add(1) > allowed {
				return jsonResponse(status, encode(object{"error": "too_many_clients"}))
			}
			return next(r)
		})(server)
	}
}

var sessionsBoundToTokens = remembering(func(tokens *memory[string]) wrapper {
	return around(mcpPath, func(r *Request, next Server) *Response {
		if token, known := tokens.get(r.Header.Get(mcp.HeaderSession)); known && token != bearerToken(r) {
			return bare(http.StatusNotFound)
		}
		answer := next(r)
		tokens.put(answer.Header.Get(mcp.HeaderSession), bearerToken(r))
		return answer
	})
})

// duplicateEndsGrant refuses the successor of a refresh token that came twice.
func duplicateEndsGrant(server Server) Server {
	var mu sync.Mutex
	successors, ended := map[string]string{}, map[string]bool{}
	return around(tokenPath, func(r *Request, next Server) *Response {
		mu.Lock()
		defer mu.Unlock()
		token := r.param("refresh_token")
		if successor, replaced := successors[token]; replaced || ended[token] {
			ended[successor] = successor != ""
			return oauthError("invalid_grant")
		}
		answer := next(r)
		if token != "" && answer.Status == http.StatusOK {
			successors[token] = answer.Body.text("refresh_token")
		}
		return answer
	})(server)
}
