package fault

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"example.com/mcpconform/harness/internal/proxy"
)

var refreshFaults = []Fault{
	{
		Name: "refresh-not-rotated", Breaks: "oauth.refresh.rotation",
		Summary: "returns the same refresh token each time",
		Wrap: proxy.Join(oldRefreshTokensWork, proxy.After(proxy.TokenPath, func(r *Request, answer *Response) {
			if sent := r.Param("refresh_token"); sent != "" && answer.Status == http.StatusOK {
				answer.Body = answer.Body.With(sent, "refresh_token")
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
		Wrap:    refusing(proxy.TokenPath, "unsupported_grant_type", func(r *Request) bool { return r.Param("refresh_token") != "" }),
	},
	{
		Name: "reuse-keeps-successor", Breaks: "oauth.refresh.family",
		Summary: "refuses a replaced refresh token, but leaves its successor alive",
		Wrap:    onReplay("refresh_token", func(Response) *Response { return proxy.OAuthError("invalid_grant") }),
	},
	{
		Name: "refresh-for-any-client", Breaks: "oauth.refresh.binding",
		Summary: "lets another client use a refresh token",
		Wrap:    asTokenOwner(proxy.TokenPath, "refresh_token"),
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
		Wrap: withIssued(func(tokens *proxy.Memory[issued]) proxy.Wrapper {
			return proxy.Around(proxy.RevokePath, func(r *Request, next Server) *Response {
				if _, known := tokens.Get(r.Param("token")); !known {
					return proxy.OAuthError("invalid_request")
				}
				return next(r)
			})
		}),
	},
	{
		Name: "revoke-for-any-client", Breaks: "oauth.revoke.owner",
		Summary: "lets another client revoke a token",
		Wrap:    asTokenOwner(proxy.RevokePath, "token"),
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
		Wrap: proxy.After(proxy.RevokePath, func(_ *Request, answer *Response) {
			if answer.Status == http.StatusOK {
				*answer = *proxy.Bare(http.StatusNoContent)
			}
		}),
	},
	{
		Name:    "offline-access-by-consent",
		Summary: "is an OpenID provider, and issues a refresh token only for offline_access with prompt=consent",
		Wrap: proxy.Join(
			proxy.AdvertiseScope(proxy.DemoScope),
			proxy.Document(proxy.MetadataPath, proxy.Set([]string{"openid", "offline_access"}, "scopes_supported")),
			onRedemption(func(asked url.Values, answer *Response) {
				if !strings.Contains(asked.Get("scope"), "offline_access") || asked.Get("prompt") != "consent" {
					answer.Body = answer.Body.Without("refresh_token")
				}
			}),
		),
	},
}

// repeatingRefreshes repeats the answer to a refresh for some time, or until the token in that
// answer is used.
func repeatingRefreshes(period time.Duration) proxy.Wrapper {
	type refresh struct {
		tokens Body
		at     time.Time
	}
	return func(server Server) Server {
		var mu sync.Mutex
		earlier := map[string]refresh{}
		return proxy.Around(proxy.TokenPath, func(r *Request, next Server) *Response {
			mu.Lock()
			defer mu.Unlock()
			token := r.Param("refresh_token")
			first, replayed := earlier[token]
			if _, used := earlier[first.tokens.Text("refresh_token")]; replayed && !used && time.Since(first.at) < period {
				return proxy.JSONResponse(http.StatusOK, first.tokens)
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
var oldRefreshTokensWork = proxy.Remembering(func(successors *proxy.Memory[string]) proxy.Wrapper {
	return proxy.Around(proxy.TokenPath, func(r *Request, next Server) *Response {
		token := r.Param("refresh_token")
		for successor, replaced := successors.Get(token); replaced; successor, replaced = successors.Get(token) {
			token = successor
			r.SetParam("refresh_token", token)
		}
		answer := next(r)
		if successor := answer.Body.Text("refresh_token"); successor != "" {
			successors.Put(token, successor)
		}
		return answer
	})
})

// issued says in which field of a token response, and to whom, a token went.
type issued struct{ field, client string }

func withIssued(build func(tokens *proxy.Memory[issued]) proxy.Wrapper) proxy.Wrapper {
	return proxy.Remembering(func(tokens *proxy.Memory[issued]) proxy.Wrapper {
		return proxy.Join(proxy.After(proxy.TokenPath, func(r *Request, answer *Response) {
			for _, field := range []string{"access_token", "refresh_token"} {
				tokens.Put(answer.Body.Text(field), issued{field: field, client: r.Param("client_id")})
			}
		}), build(tokens))
	})
}

// asTokenOwner passes each request off as coming from the client that the token in param went to.
func asTokenOwner(path, param string) proxy.Wrapper {
	return withIssued(func(tokens *proxy.Memory[issued]) proxy.Wrapper {
		return proxy.Before(path, func(r *Request) {
			if token, known := tokens.Get(r.Param(param)); known {
				r.SetParam("client_id", token.client)
			}
		})
	})
}

func irrevocable(field string) proxy.Wrapper {
	return withIssued(func(tokens *proxy.Memory[issued]) proxy.Wrapper {
		return proxy.Around(proxy.RevokePath, func(r *Request, next Server) *Response {
			if token, _ := tokens.Get(r.Param("token")); token.field == field {
				return proxy.Bare(http.StatusOK)
			}
			return next(r)
		})
	})
}
