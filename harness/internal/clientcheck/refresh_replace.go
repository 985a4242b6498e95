package clientcheck

import (
	"sync"
	"sync/atomic"
	"time"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.refresh.replace",
	Situations: []*Situation{tokenExpires, tokenIsBrief, refreshRace},
	Judge:      refreshReplace,
	Untested:   inapplicable("the client did not refresh its token twice, and refreshing is optional"),
	Sandbox:    &Hint{Text: "Sign in. Then press Expire tokens and call a tool, twice over.", SignIn: true, Press: ExpireTokens, Presses: 2},
	Flaws: []Flaw{
		{
			Name: "keeps-refresh-token", Summary: "does not store the refresh token that replaces its own",
			Wrap: proxy.After(proxy.TokenPath, func(r *proxy.Request, answer *proxy.Response) {
				if r.Param("grant_type") == "refresh_token" {
					answer.Body = answer.Body.Without("refresh_token")
				}
			}),
			In: []*Situation{tokenExpires},
		},
		{
			Name: "refreshes-twice", Summary: "refreshes twice at the same time",
			Wrap: proxy.Around(proxy.TokenPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				var other sync.WaitGroup
				defer other.Wait()
				if twin := r.Copy(); r.Param("grant_type") == "refresh_token" {
					other.Go(func() { next(twin) })
				}
				return next(r)
			}),
			In: []*Situation{tokenExpires, refreshRace},
		},
	},
})

const (
	// briefLife is the shortest that expires_in can state.
	briefLife = time.Second
	// refreshTime leaves a second refresh the time to start before the first has ended.
	refreshTime = 300 * time.Millisecond
)

var briefTokens = proxy.Document(proxy.TokenPath, proxy.Set(int(briefLife.Seconds()), "expires_in"))

// A client that refreshes by the clock does so twice here.
var tokenIsBrief = duringSignIn("token-is-brief", "says that its tokens last a second, and takes longer than that for two answers",
	then(errandStep(1)), briefTokens, outlastTokens)

func outlastTokens(next proxy.Server) proxy.Server {
	var answers atomic.Int64
	return proxy.After(proxy.MCPPath, func(r *proxy.Request, answer *proxy.Response) {
		if answer.Body.Has("result") && answers.Add(1) <= 2 {
			hold(r, briefLife*11/10)
		}
	})(next)
}

var refreshRace = duringSignIn("refresh-race", "lets the token expire, and refuses two calls at the same moment",
	atFirst(func(r *proxy.Request, next proxy.Server) *proxy.Response {
		expireTokens(r, next)
		return asking(r, proxy.Object{})
	}),
	together,
	proxy.After(proxy.TokenPath, func(r *proxy.Request, _ *proxy.Response) {
		if r.Param("grant_type") == "refresh_token" {
			hold(r, refreshTime)
		}
	}),
)

// refreshReplace passes a client once it has used a refresh token that replaced another.
func refreshReplace(j *judge) {
	const want = "each refresh token used once"
	refreshes := j.all(tokenRequest).where(isRefresh)
	for _, e := range refreshes {
		spent, issued := e.params.Get("refresh_token"), e.tokens()
		if issued.Refresh == "" || issued.Refresh == spent {
			continue
		}
		for _, other := range refreshes {
			sent := other.params.Get("refresh_token")
			switch {
			case sent == issued.Refresh:
				j.pass(e, other)
			case other == e || sent != spent:
			case j.hadReplacement(other, e):
				j.broken(want, "one again after it was replaced", e, other)
			// Of two that race, the one that arrived first may be the one that loses.
			case other.Number > e.Number || other.oauthError() == "invalid_grant":
				j.warn(want, "the same one in two requests at nearly the same time", e, other)
			}
		}
	}
}

// hadReplacement reports whether the client surely had the answer to an earlier refresh when it
// began this one, which is when its duty begins (RFC 6749 §6). A use of the new access token proves
// that only if no parallel call had a refresh of its own under way.
func (h *history) hadReplacement(refresh, earlier *exchange) bool {
	replacement := earlier.tokens().Access
	uses := h.exchanges.after(earlier).before(refresh).where(func(e *exchange) bool { return e.bearer() == replacement })
	refusals := h.refusalsBefore(refresh)
	raced := len(refusals) > 1 && refusals[0].bearer() != replacement
	return refresh.knew(earlier) || len(uses) > 0 && !raced
}
