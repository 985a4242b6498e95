package clientcheck

import (
	"net/http"
	"sync"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.refresh.refused",
	Situations: []*Situation{grantEnded.refreshing(AnyWay, tokenExpires)},
	Judge:      refreshRefused,
	Untested:   inapplicable("the client did not refresh its token, which is optional"),
	Sandbox: &Hint{
		Text:   "Sign in, switch `grant-ended` on, press Expire tokens, and call a tool.",
		Quirks: []*Quirk{grantEnded}, SignIn: true, Press: ExpireTokens,
	},
	Flaws: []Flaw{
		{Name: "ends-with-grant", Summary: "takes invalid_grant for a passing failure", Wrap: deafTo("invalid_grant"), Unseen: givesUp},
		{
			Name: "insists-on-grant", Summary: "sends a refresh token that was refused eight more times",
			Wrap: proxy.Join(repeating(proxy.TokenPath, "invalid_grant", 8), deafTo("invalid_grant")),
		},
	},
})

var grantEnded = &Quirk{
	Name: "grant-ended", Summary: "answers every refresh with `invalid_grant`",
	Wrap: proxy.Around(proxy.TokenPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		if r.Param("grant_type") == "refresh_token" {
			return proxy.OAuthError("invalid_grant")
		}
		return next(r)
	}),
}

// refreshing is a sign-in with the quirk, whose first access token expires before the call. That
// token is said to be brief, for a client that refreshes only by the clock.
func (q *Quirk) refreshing(ways Way, after *Situation) *Situation {
	return &Situation{
		Name: q.Name, Summary: q.Summary + ", and lets the access token expire before the call",
		Script: proxy.Join(q.Wrap, firstTokenBrief, beforeStep(0, expireTokens)), Ways: ways, After: after,
	}
}

func firstTokenBrief(next proxy.Server) proxy.Server {
	var once sync.Once
	return proxy.Document(proxy.TokenPath, func(tokens proxy.Body) proxy.Body {
		once.Do(func() { tokens = tokens.With(int(briefLife.Seconds()), "expires_in") })
		return tokens
	})(next)
}

func refreshRefused(j *judge) {
	const want = "a new sign-in after invalid_grant"
	refused := j.all(tokenRequest).where(func(e *exchange) bool { return isRefresh(e) && e.oauthError() == "invalid_grant" })
	for _, e := range refused {
		same := refused.where(func(other *exchange) bool { return other.params.Get("refresh_token") == e.params.Get("refresh_token") })
		if same[0] != e {
			continue
		}
		again, repeats := j.all(authorization).after(e).first(always), same[1:]
		sure := repeats.where(func(other *exchange) bool { return j.Whole || other.knew(e) })
		switch latest := same.last(always); {
		case again != nil && (j.sameProcess(e, again) || !again.knew(e)):
			j.pass(e, again)
		case again != nil:
		case len(sure) > maxResends, j.loops(e, repeats) && len(j.refusalsBefore(latest)) == 1:
			j.broken(want, resentTooOften, e, latest)
		case len(repeats) > maxResends:
			j.skip(inconclusive("the refreshes may be those of calls that were made in parallel"), e, latest)
		case j.Whole && !j.Done:
			j.broken(want, "none, and a client that "+j.Outcome, e)
		}
	}
}

// deafTo hides an error of the token endpoint behind one that says nothing.
func deafTo(code string) proxy.Wrapper {
	return proxy.After(proxy.TokenPath, func(_ *proxy.Request, answer *proxy.Response) {
		if answer.Body.Text("error") == code {
			*answer = *proxy.Bare(http.StatusInternalServerError)
		}
	})
}

// repeating sends a request again, unchanged, while it gets an OAuth error.
func repeating(path, code string, times int) proxy.Wrapper {
	return proxy.Around(path, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		answer := next(r.Copy())
		for sent := 0; sent < times && answer.Body.Text("error") == code; sent++ {
			answer = next(r.Copy())
		}
		return answer
	})
}
