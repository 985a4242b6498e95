package clientcheck

import (
	"net/http"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.refresh.optional",
	Situations: []*Situation{atNoRefreshToken},
	Judge:      refreshOptional,
	Sandbox: &Hint{
		Text:   "Switch `no-refresh-token` on, sign in anew, press Expire tokens, and call a tool.",
		Quirks: []*Quirk{noRefreshToken}, SignIn: true, Press: ExpireTokens,
	},
	Flaws: []Flaw{
		{
			Name: "needs-refresh-token", Summary: "refuses an access token that comes alone",
			Wrap: proxy.After(proxy.TokenPath, func(_ *proxy.Request, answer *proxy.Response) {
				if !answer.Body.Has("refresh_token") {
					*answer = *proxy.Bare(http.StatusInternalServerError)
				}
			}),
			Unseen: givesUp,
		},
		{
			Name: "refreshes-with-nothing", Summary: "refreshes with a token that it was never given",
			Wrap: proxy.Document(proxy.TokenPath, func(tokens proxy.Body) proxy.Body {
				if tokens.Has("refresh_token") {
					return tokens
				}
				return tokens.With("undefined", "refresh_token")
			}),
		},
	},
})

var noRefreshToken = &Quirk{
	Name: "no-refresh-token", Summary: "issues no refresh tokens",
	Wrap: proxy.Document(proxy.TokenPath, proxy.Drop("refresh_token")),
}

var atNoRefreshToken = &Situation{
	Name: noRefreshToken.Name, Summary: noRefreshToken.Summary + ", and lets the access token expire before the call",
	Script: proxy.Join(noRefreshToken.Wrap, beforeStep(0, expireTokens)), Ways: AnyWay, After: tokenExpires,
}

func refreshOptional(j *judge) {
	for _, e := range j.found(tokenRequest).where(isRedemption) {
		issued, later := e.tokens(), j.exchanges.after(e)
		if issued.Access == "" || issued.Refresh != "" {
			continue
		}
		uses := later.where(func(other *exchange) bool { return other.bearer() == issued.Access })
		expired := uses.first(func(use *exchange) bool { return use.Status == http.StatusUnauthorized })
		empty := later.first(func(other *exchange) bool { return isRefresh(other) && isUnset(other.params.Get("refresh_token")) })
		switch {
		case empty != nil:
			j.broken("no refresh without a refresh token", "one", e, empty)
		case len(uses) == 0 && j.Whole && !j.Done:
			j.broken("the use of an access token that comes alone", "a client that "+j.Outcome, e)
		case expired == nil:
		case len(j.all(authorization).after(expired)) > 0:
			j.pass(e, expired, j.all(authorization).after(expired)[0])
		// Leaving it to the person to sign in again assumes nothing, but does not get the work done.
		case j.Whole:
			j.warn("a new sign-in when the token has expired", "a client that "+j.Outcome, e, expired)
		}
	}
}
