package fault

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

var refreshFaults = []Fault{
	{
		Name: "refresh-not-rotated", Breaks: "oauth.refresh.rotation",
		Summary: "returns the same refresh token each time",
		Wrap: all(oldRefreshTokensWork, after(tokenPath, func(r *Request, answer *Response) {
			if sent := r.param("refresh_token"); sent != "" && answer.Status == http.StatusOK {
				answer.Body = answer.Body.with(sent, "refresh_token")
			}
		})),
	},
	{
		Name: "refresh-reusable", Breaks: "oauth.refresh.reuse",
		Summary: "goes on accepting a refresh token that it has replaced",
		Wrap:    oldRefreshTokensWork,
	},
	{
		Name: "refresh-lasts-until-successor", Breaks: "oauth.refresh.reuse",
		Summary: "accepts a replaced refresh token for as long as its successor is unused",
		Wrap:    repeatingRefreshes(24 * time.Hour),
	},
	{
		Name: "refresh-refused", Breaks: "oauth.token.advertised",
		Summary: "issues refresh tokens, but does not know their grant type",
		Wrap:    refusing(tokenPath, "unsupported_grant_type", func(r *Request) bool { return r.param("refresh_token") != "" }),
	},
	{
		Name: "reuse-keeps-successor", Breaks: "oauth.refresh.family",
		Summary: "refuses a replaced refresh token, but leaves its successor alive",
		Wrap:    onReplay("refresh_token", func(Response) *Response { return oauthError("invalid_grant") }),
	},
	{
		Name: "refresh-for-any-client", Breaks: "oauth.refresh.binding",
		Summary: "lets another client use a refresh token",
		Wrap:    asTokenOwner(tokenPath, "refresh_token"),
	},
	{
		Name: "refresh-irrevocable", Breaks: "oauth.revoke.refresh",
		Summary: "answers the revocation of a refresh token with 200, and does nothing",
		Wrap:    irrevocable("refresh_token"),
	},
	{
		Name: "access-irrevocable", Breaks: "oauth.revoke.access",
		Summary: "answers the revocation of an access token with 200, and does nothing",
		Wrap:    irrevocable("access_token"),
	},
	{
		Name: "revoke-unknown-400", Breaks: "oauth.revoke.unknown",
		Summary: "refuses to revoke a token that it never issued",
		Wrap: withIssued(func(tokens *memory[issued]) wrapper {
			return around(revokePath, func(r *Request, next Server) *Response {
				if _, known := tokens.get(r.param("token")); !known {
					return oauthError("invalid_request")
				}
				return next(r)
			})
		}),
	},
	{
		Name: "revoke-for-any-client", Breaks: "oauth.revoke.owner",
		Summary: "lets another client revoke a token",
		Wrap:    asTokenOwner(revokePath, "token"),
	},
}

var refreshVariations = []Fault{
	{
		Name:    "duplicate-refresh-forgiven",
		Summary: "gives the same answer to a refresh that comes twice within a second",
		Wrap:    repeatingRefreshes(time.Second),
	},
	{
		Name:    "revocation-204",
		Summary: "answers a revocation with 204",
		Wrap: after(revokePath, func(_ *Request, answer *Response) {
			if answer.Status == http.StatusOK {
				*answer = *bare(http.StatusNoContent)
			}
		}),
	},
	{
		Name:    "offline-access-by-consent",
		Summary: "is an OpenID provider, and issues a refresh token only for offline_access with prompt=consent",
		Wrap: all(
			advertiseScope(demoScope),
			document(metadataPath, set([]string{"openid", "offline_access"}, "scopes_supported")),
			onRedemption(func(asked url.Values, answer *Response) {
				if !strings.Contains(asked.Get("scope"), "offline_access") || asked.Get("prompt") != "consent" {
					answer.Body = answer.Body.without("refresh_token")
				}
			}),
		),
	},
}

// repeatingRefreshes repeats the answer to a refresh for some time, or until the token in that
// answer is used.
func repeatingRefreshes(period time.Duration) wrapper {
	type refresh struct {
		tokens Body
		at     time.Time
	}
	return func(server Server) Server {
		var mu sync.Mutex
		earlier := map[string]refresh{}
		return around(tokenPath, func(r *Request, next Server) *Response {
			mu.Lock()
			defer mu.Unlock()
			token := r.param("refresh_token")
			first, replayed := earlier[token]
			if _, used := earlier[first.tokens.text("refresh_token")]; replayed && !used && time.Since(first.at) < period {
				return jsonResponse(http.StatusOK, first.tokens)
			}
			answer := next(r)
			if token != "" && answer.Status == http.StatusOK {
				earlier[token] = refresh{answer.Body, time.Now()}
			}
			return answer
		})(server)
	}
}

// oldRefreshTokensWork shows the server the latest successor of each refresh token.
var oldRefreshTokensWork = remembering(func(successors *memory[string]) wrapper {
	return around(tokenPath, func(r *Request, next Server) *Response {
		token := r.param("refresh_token")
		for successor, replaced := successors.get(token); replaced; successor, replaced = successors.get(token) {
			token = successor
			r.setParam("refresh_token", token)
		}
		answer := next(r)
		if successor := answer.Body.text("refresh_token"); successor != "" {
			successors.put(token, successor)
		}
		return answer
	})
})

// issued says in which field of a token response, and to whom, a token went.
type issued struct{ field, client string }

func withIssued(build func(tokens *memory[issued]) wrapper) wrapper {
	return remembering(func(tokens *memory[issued]) wrapper {
		return all(after(tokenPath, func(r *Request, answer *Response) {
			for _, field := range []string{"access_token", "refresh_token"} {
				tokens.put(answer.Body.text(field), issued{field: field, client: r.param("client_id")})
			}
		}), build(tokens))
	})
}

// asTokenOwner passes each request off as coming from the client that the token in param went to.
func asTokenOwner(path, param string) wrapper {
	return withIssued(func(tokens *memory[issued]) wrapper {
		return before(path, func(r *Request) {
			if token, known := tokens.get(r.param(param)); known {
				r.setParam("client_id", token.client)
			}
		})
	})
}

func irrevocable(field string) wrapper {
	return withIssued(func(tokens *memory[issued]) wrapper {
		return around(revokePath, func(r *Request, next Server) *Response {
			if token, _ := tokens.get(r.param("token")); token.field == field {
				return bare(http.StatusOK)
			}
			return next(r)
		})
	})
}
