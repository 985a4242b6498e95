package clientcheck

import (
	"net/url"
	"strconv"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.state",
	Situations: []*Situation{signIn, atWrongState, missingState.signIn()},
	Judge:      state,
	Sandbox: &Hint{
		Text:   "Switch `wrong-state` or `missing-state` on, and sign in anew.",
		Quirks: []*Quirk{wrongState, missingState}, SignIn: true, Connections: 2,
	},
	Flaws: []Flaw{
		{
			Name: "takes-any-state", Summary: "does not compare state",
			Wrap: seenInCallback("state", func(r *proxy.Request, _ string) string { return r.Param("state") }),
			In:   []*Situation{atWrongState},
		},
		{Name: "short-state", Summary: "always sends state=x", Wrap: withState("x"), In: []*Situation{atWrongState}},
		{Name: "one-state", Summary: "always sends the same long state", Wrap: withState(strings.Repeat("e", 32)), In: []*Situation{atWrongState}},
	},
	Variations: []Flaw{{
		Name: "tries-address-first", Summary: "loads each authorization address once before its browser does",
		Wrap: proxy.Around(proxy.AuthorizePath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			next(r.Copy())
			return next(r)
		}),
		In: []*Situation{signIn, atWrongState, neverEnough},
	}},
})

var wrongState = &Quirk{
	Name: "wrong-state", Summary: "returns the code with another `state`",
	Wrap: proxy.Callback(func(query url.Values) { query.Set("state", "somebody-elses") }),
}

var missingState = &Quirk{
	Name: "missing-state", Summary: "returns the code without `state`",
	Wrap: proxy.Callback(func(query url.Values) { query.Del("state") }),
}

var atWrongState = wrongState.signIn()

// shortestState is far below what RFC 6749 §10.10 asks, so that only a value that anybody could try is too short.
const shortestState = 6

// state passes only a client that has been seen to refuse a code.
func state(j *judge) {
	for _, e := range j.authorizations() {
		switch sent := e.params.Get("state"); {
		case sent == "":
			j.broken("a state in the authorization request", "none", e)
		case len(sent) < shortestState:
			j.broken("a state that cannot be guessed", strconv.Quote(sent), e)
		default:
			j.expectFresh(e, "state")
		}
	}
	for _, c := range j.callbacks() {
		switch {
		case c.hasStateOf(c.request):
		case c.query.Has("state"):
			j.expectUnredeemed(c, "another state")
		default:
			j.expectUnredeemed(c, "no state")
		}
	}
}

// withState makes a client that sends one value, and does compare it in the callback.
func withState(fixed string) proxy.Wrapper {
	return proxy.Around(proxy.AuthorizePath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		own := r.Param("state")
		r.SetParam("state", fixed)
		return proxy.Callback(func(query url.Values) {
			if query.Get("state") == fixed {
				query.Set("state", own)
			}
		})(next)(r)
	})
}
