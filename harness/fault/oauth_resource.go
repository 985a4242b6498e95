package fault

import (
	"net/http"
	"regexp"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var resourceFaults = []Fault{
	{
		Name: "no-challenge", Breaks: "oauth.rs.challenge",
		Summary: "sends 401 without WWW-Authenticate",
		Wrap:    proxy.After(proxy.MCPPath, func(_ *Request, answer *Response) { answer.Header.Del(proxy.ChallengeHeader) }),
	},
	{
		Name: "no-error-code", Breaks: "oauth.rs.error-code",
		Summary: "refuses a bad token without saying invalid_token",
		Wrap:    challengeWithout("error"),
	},
	{
		Name: "bad-token-500", Breaks: "oauth.rs.invalid-token",
		Summary: "answers an unknown or expired token with 500, so that clients do not refresh",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if answer.Status == http.StatusUnauthorized && r.Header.Get("Authorization") != "" {
				*answer = *proxy.Bare(http.StatusInternalServerError)
			}
		}),
	},
	{
		Name: "scheme-case-sensitive", Breaks: "oauth.rs.scheme-case",
		Summary: `reads only "Bearer" with its capital`,
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ") {
				r.Header.Del("Authorization")
			}
		}),
	},
	{
		Name: "token-in-query", Breaks: "oauth.rs.query-token",
		Summary: "accepts an access token in the query string",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if token := r.URL.Query().Get("access_token"); token != "" {
				r.Header.Set("Authorization", "Bearer "+token)
				r.URL.RawQuery = ""
			}
		}),
	},
	{
		Name: "session-as-credential", Breaks: "oauth.rs.session-no-auth",
		Summary: "asks for no token once a session is open",
		Wrap:    actAsSessionOwner(func(r *Request) bool { return r.Header.Get("Authorization") == "" }),
	},
	{
		Name: "session-shared", Breaks: "oauth.rs.session-owner",
		Summary: "lets any token use any session",
		Wrap:    actAsSessionOwner(func(r *Request) bool { return r.Header.Get("Authorization") != "" }),
	},
	{
		Name: "any-audience", Breaks: "oauth.rs.audience",
		Summary: "accepts a token that its REST API issued for itself",
		Wrap:    anyAudience,
	},
	{
		Name: "challenge-without-scope", Breaks: "oauth.rs.scope",
		Summary: "advertises scopes, but names none in its challenge",
		Wrap:    proxy.Join(proxy.AdvertiseScope(proxy.DemoScope), challengeWithout("scope")),
	},
	{
		Name: "offline-access-required", Breaks: "oauth.rs.offline-access",
		Summary: "lists offline_access among the scopes of the resource",
		Wrap:    proxy.AdvertiseScope("offline_access"),
	},
}

// challengeWithout removes a parameter other than the first.
func challengeWithout(name string) proxy.Wrapper {
	parameter := regexp.MustCompile(`, ` + name + `="[^"]*"`)
	return proxy.Challenge(func(sent string) string { return parameter.ReplaceAllString(sent, "") })
}

// actAsSessionOwner gives the chosen requests the token that opened their session.
func actAsSessionOwner(chosen func(r *Request) bool) proxy.Wrapper {
	return proxy.Remembering(func(owners *proxy.Memory[string]) proxy.Wrapper {
		return proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
			if owner, known := owners.Get(r.Header.Get(mcp.HeaderSession)); known && chosen(r) {
				r.Header.Set("Authorization", owner)
			}
			answer := next(r)
			owners.Put(answer.Header.Get(mcp.HeaderSession), r.Header.Get("Authorization"))
			return answer
		})
	})
}

// anyAudience exchanges a person's sign-in token, which is for the REST API, for one that the
// MCP endpoint takes.
var anyAudience = proxy.Remembering(func(exchanged *proxy.Memory[string]) proxy.Wrapper {
	return proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
		answer := next(r.Copy())
		sent := r.Header.Get("Authorization")
		if answer.Status != http.StatusUnauthorized || sent == "" {
			return answer
		}
		token, known := exchanged.Get(sent)
		if !known {
			groups := next(r.Another(http.MethodGet, "/api/auth/agent-tokens", nil)).Body.Get("delegable")
			token = next(r.Another(http.MethodPost, "/api/auth/agent-token", proxy.Encode(proxy.Object{"scopes": groups}))).Body.Text("token")
			exchanged.Put(sent, token)
		}
		if token == "" {
			return answer
		}
		r.Header.Set("Authorization", "Bearer "+token)
		return next(r)
	})
})
