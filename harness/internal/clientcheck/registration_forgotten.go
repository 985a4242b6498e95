package clientcheck

import (
	"strings"
	"sync"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.registration.forgotten",
	Situations: []*Situation{atClientForgotten},
	Judge:      registersAgain,
	Sandbox: &Hint{
		Text:   "Sign in with a client that has not registered yet, switch `client-forgotten` on, press Expire tokens, and call a tool.",
		Quirks: []*Quirk{clientForgotten}, SignIn: true, Press: ExpireTokens,
	},
	Flaws: []Flaw{
		{Name: "ends-with-client", Summary: "takes invalid_client for a passing failure", Wrap: deafTo("invalid_client"), Unseen: givesUp},
		{
			Name: "keeps-client-id", Summary: "drops its tokens after invalid_client, and keeps its id",
			Wrap: proxy.After(proxy.TokenPath, func(_ *proxy.Request, answer *proxy.Response) {
				if answer.Body.Text("error") == "invalid_client" {
					*answer = *proxy.OAuthError("invalid_grant")
				}
			}),
		},
	},
})

var clientForgotten = &Quirk{Name: "client-forgotten", Summary: "forgets the first client that comes back for a token", Wrap: forgetsClient}

var atClientForgotten = clientForgotten.refreshing(Dynamic, dynamicOnly)

// forgetsClient refuses at the token endpoint only. An error page for the authorization would
// tell nothing to a client that does not refresh, and keep it waiting for its redirect.
func forgetsClient(next proxy.Server) proxy.Server {
	var served, forgotten proxy.Memory[bool]
	var once sync.Once
	return proxy.Around(proxy.TokenPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		id := credentialsOf(r.Header, r.Params()).id
		_, known := served.Get(id)
		if (known || r.Param("grant_type") == "refresh_token") && !strings.HasPrefix(id, "https://") {
			once.Do(func() { forgotten.Put(id, true) })
		}
		if _, gone := forgotten.Get(id); gone {
			return invalidClient()
		}
		answer := next(r)
		if answer.Body.Has("access_token") {
			served.Put(id, true)
		}
		return answer
	})(next)
}

// registersAgain follows a registration that has worked, from its first invalid_client.
func registersAgain(j *judge) {
	const want = "a new registration after invalid_client"
	worked := map[string]bool{}
	for _, e := range j.all(tokenRequest) {
		id := e.clientID()
		if e.succeeded() {
			worked[id] = true
		}
		if e.oauthError() != "invalid_client" || !worked[id] || j.registrationOf(e) == nil {
			continue
		}
		delete(worked, id)
		sameID := func(other *exchange) bool { return other.clientID() == id }
		again, replay := j.all(registration).after(e).first(always), j.all(authorization).after(e).first(sameID)
		replayed := replay != nil && (again == nil || replay.Number < again.Number)
		switch {
		case j.found(tokenRequest).after(e).first(sameID) != nil: // The id still works.
		case replayed && !j.Whole && !replay.knew(e) && len(j.refusalsBefore(replay)) > 1:
			j.doubt("the authorization request with the refused client id may be that of a parallel call", e, replay)
		case replayed:
			j.broken(want, "an authorization request with the refused client id", e, replay)
		case again != nil && (j.sameProcess(e, again) || !again.knew(e)):
			j.pass(e, again)
		case again == nil && j.Whole:
			j.broken(want, "none, and a client that "+j.Outcome, e)
		}
	}
}
