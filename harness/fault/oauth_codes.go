package fault

import (
	"cmp"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"example.com/mcpconform/harness/internal/proxy"
)

// standInVerifier satisfies the server behind where a fault waives PKCE for the client.
const standInVerifier = "stand-in-verifier-of-the-fault-proxy-0123456789"

var codeFaults = []Fault{
	{
		Name: "pkce-optional", Breaks: "oauth.pkce.required",
		Summary: "issues codes without a challenge, and redeems them without a verifier",
		Wrap: proxy.Join(
			authorizing(func(r *Request) {
				if r.Param("code_challenge") == "" {
					useStandInChallenge(r)
				}
			}),
			redeeming(func(r *Request) { r.SetParam("code_verifier", cmp.Or(r.Param("code_verifier"), standInVerifier)) }),
		),
	},
	{
		Name: "any-method-is-plain", Breaks: "oauth.pkce.plain-refused",
		Summary: "takes every challenge method but S256 for plain, which it does not advertise",
		Wrap: authorizing(func(r *Request) {
			if challenge := r.Param("code_challenge"); challenge != "" && r.Param("code_challenge_method") != "S256" {
				setChallenge(r, challenge)
			}
		}),
	},
	{
		Name: "verifier-unchecked", Breaks: "oauth.pkce.verifier",
		Summary: "redeems a code with any verifier",
		Wrap: proxy.Join(
			authorizing(func(r *Request) {
				if r.Param("code_challenge") != "" && r.Param("code_challenge_method") == "S256" {
					useStandInChallenge(r)
				}
			}),
			redeeming(useStandInVerifier),
		),
	},
	{
		Name: "pkce-ignored", Breaks: "oauth.pkce.downgrade",
		Summary: "ignores challenges and verifiers, so that a verifier redeems a code that had no challenge",
		Wrap:    proxy.Join(authorizing(useStandInChallenge), redeeming(useStandInVerifier)),
	},
	{
		Name: "code-reusable", Breaks: "oauth.code.single-use",
		Summary: "answers a replayed code with the same tokens",
		Wrap:    onReplay("code", func(first Response) *Response { return &first }),
	},
	{
		Name: "replay-keeps-tokens", Breaks: "oauth.code.replay-revokes",
		Summary: "refuses a replayed code, but leaves its tokens alive",
		Wrap:    onReplay("code", func(Response) *Response { return proxy.OAuthError("invalid_grant") }),
	},
	{
		Name: "code-for-any-client", Breaks: "oauth.code.client",
		Summary: "lets another client redeem a code",
		Wrap:    asAuthorized("client_id"),
	},
	{
		Name: "code-for-any-redirect", Breaks: "oauth.code.redirect",
		Summary: "redeems a code with another redirect_uri",
		Wrap:    asAuthorized("redirect_uri"),
	},
	{
		Name: "tokens-cacheable", Breaks: "oauth.token.response",
		Summary: "sends tokens without Cache-Control: no-store",
		Wrap:    proxy.After(proxy.TokenPath, func(_ *Request, answer *Response) { answer.Header.Del("Cache-Control") }),
	},
	{
		Name: "token-error-403", Breaks: "oauth.token.error",
		Summary: "refuses token requests with 403",
		Wrap:    restatus(proxy.TokenPath, http.StatusBadRequest, http.StatusForbidden),
	},
}

func setChallenge(r *Request, verifier string) {
	r.SetParam("code_challenge", oauth2.S256ChallengeFromVerifier(verifier))
	r.SetParam("code_challenge_method", "S256")
}

func useStandInChallenge(r *Request) { setChallenge(r, standInVerifier) }

func useStandInVerifier(r *Request) { r.SetParam("code_verifier", standInVerifier) }

// redeeming changes the token requests that carry a code.
func redeeming(edit func(r *Request)) proxy.Wrapper {
	return proxy.Before(proxy.TokenPath, func(r *Request) {
		if r.Param("code") != "" {
			edit(r)
		}
	})
}

// onReplay keeps from the server each second use of a code or refresh token.
func onReplay(param string, answer func(first Response) *Response) proxy.Wrapper {
	return proxy.Remembering(func(used *proxy.Memory[Response]) proxy.Wrapper {
		return proxy.Around(proxy.TokenPath, func(r *Request, next Server) *Response {
			if first, replayed := used.Get(r.Param(param)); replayed {
				first.Header = first.Header.Clone()
				return answer(first)
			}
			response := next(r)
			if response.Status == http.StatusOK {
				used.Put(r.Param(param), Response{Status: response.Status, Header: response.Header.Clone(), Body: response.Body})
			}
			return response
		})
	})
}

// withAuthorization lets handle decide on each code exchange, given the parameters of its
// authorization request. The verifier tells which request that was.
func withAuthorization(handle func(asked url.Values, r *Request, next Server) *Response) proxy.Wrapper {
	return proxy.Remembering(func(requests *proxy.Memory[url.Values]) proxy.Wrapper {
		return proxy.Join(
			authorizing(func(r *Request) { requests.Put(r.Param("code_challenge"), r.Params()) }),
			proxy.Around(proxy.TokenPath, func(r *Request, next Server) *Response {
				if asked, known := requests.Get(oauth2.S256ChallengeFromVerifier(r.Param("code_verifier"))); known {
					return handle(asked, r, next)
				}
				return next(r)
			}),
		)
	})
}

// asAuthorized replaces a parameter of each code exchange by the authorization request's.
func asAuthorized(param string) proxy.Wrapper {
	return withAuthorization(func(asked url.Values, r *Request, next Server) *Response {
		r.SetParam(param, asked.Get(param))
		return next(r)
	})
}

// onRedemption shows edit the answer to each code exchange.
func onRedemption(edit func(asked url.Values, answer *Response)) proxy.Wrapper {
	return withAuthorization(func(asked url.Values, r *Request, next Server) *Response {
		answer := next(r)
		edit(asked, answer)
		return answer
	})
}

// refusing answers the chosen requests for path with an OAuth error.
func refusing(path, code string, chosen func(r *Request) bool) proxy.Wrapper {
	return proxy.Around(path, func(r *Request, next Server) *Response {
		if chosen(r) {
			return proxy.OAuthError(code)
		}
		return next(r)
	})
}
