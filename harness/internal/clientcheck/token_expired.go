package clientcheck

import (
	"net/http"
	"strconv"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.token.expired",
	Situations: []*Situation{tokenExpires},
	Judge:      expiredToken,
	Sandbox:    &Hint{Text: "Sign in, press Expire tokens, and call a tool.", SignIn: true, Press: ExpireTokens},
	Flaws: []Flaw{
		{Name: "ends-with-token", Summary: "takes a 401 to its token for an ordinary error", Wrap: deafTo401, Unseen: givesUp},
		{
			Name: "insists-on-token", Summary: "sends a token that was refused eight more times, and gives up",
			Wrap: proxy.Join(proxy.Around(proxy.MCPPath, insist), deafTo401),
		},
	},
	Variations: []Flaw{
		{
			Name: "never-refreshes", Summary: "signs in again when its token has expired",
			Wrap: proxy.Document(proxy.TokenPath, proxy.Drop("refresh_token")),
			In:   []*Situation{tokenExpires},
		},
	},
})

var tokenExpires = duringSignIn("token-expires", "lets the access token expire before the list, and again before the call",
	beforeFirst(func(r *proxy.Request) bool { return r.RPCMethod() == "tools/list" }, expireTokens), beforeStep(0, expireTokens))

// maxResends leaves room for a client that tries again before it believes a refusal.
const maxResends = 3

var resentTooOften = "the refused token more than " + strconv.Itoa(maxResends) + " times again"

// expiredToken follows each token that has worked, from its first 401.
func expiredToken(j *judge) {
	requests := j.all(rpc).where(overHTTP)
	worked := map[string]bool{}
	for _, e := range requests.where(func(e *exchange) bool { return e.bearer() != "" }) {
		if e.reply.Result != nil {
			worked[e.bearer()] = true
		} else if e.Status == http.StatusUnauthorized && worked[e.bearer()] && e.isRequest() {
			delete(worked, e.bearer())
			j.expectRenewal(e)
		}
	}
}

func (j *judge) expectRenewal(refused *exchange) {
	const want = "a refresh or a new sign-in after 401"
	later := j.exchanges.after(refused)
	renewal := later.first(func(e *exchange) bool { return e.kind == tokenRequest || e.kind == authorization })
	// A refresh by the clock may have crossed the request.
	replaced := later.first(func(e *exchange) bool { return e.reply.Result != nil && e.bearer() != refused.bearer() })
	repeats := later.where(func(e *exchange) bool { return e.isRequest() && e.bearer() == refused.bearer() })
	sure := repeats.where(func(e *exchange) bool { return e.knew(refused) || j.resends(e, refused) })
	switch {
	case len(sure) > maxResends:
		j.broken(want, resentTooOften, refused, sure[maxResends])
	case renewal == nil && (replaced == nil || replaced.knew(refused)) && j.loops(refused, repeats):
		j.broken(want, resentTooOften, refused, repeats.last(always))
	case renewal != nil && (!renewal.knew(refused) || j.sameProcess(refused, renewal)):
		j.pass(refused, renewal)
	case renewal != nil:
		j.skip(inconclusive("the new token was asked for later and on another connection, so the client may have been restarted"), refused, renewal)
	case j.Whole && replaced == nil:
		j.broken(want, "neither, and a client that "+j.Outcome, refused)
	case len(repeats) > maxResends:
		j.skip(inconclusive("the calls with the refused token may all have been made before the first 401 arrived"), refused, repeats.last(always))
	}
}

var deafTo401 = proxy.After(proxy.MCPPath, func(r *proxy.Request, answer *proxy.Response) {
	if answer.Status == http.StatusUnauthorized && r.Header.Get("Authorization") != "" {
		*answer = *proxy.Bare(http.StatusInternalServerError)
	}
})

func insist(r *proxy.Request, next proxy.Server) *proxy.Response {
	answer := next(r.Copy())
	for range 8 {
		if answer.Status == http.StatusUnauthorized && r.Header.Get("Authorization") != "" {
			answer = next(r.Copy())
		}
	}
	return answer
}
