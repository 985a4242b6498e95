package clientcheck

import (
	"net/http"
	"strconv"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.registration.refused",
	Situations: []*Situation{registrationRefused},
	Judge:      refusedRegistration,
	Flaws: []Flaw{
		{
			Name: "insists-on-registration", Summary: "repeats a refused registration twenty times",
			Wrap: repeating(proxy.RegisterPath, "invalid_redirect_uri", 20),
		},
		{
			Name: "ignores-refusal", Summary: "reads a client id from a refusal, and goes on",
			Wrap: proxy.After(proxy.RegisterPath, func(_ *proxy.Request, answer *proxy.Response) {
				if answer.Body.Has("error") {
					answer.Status, answer.Body = http.StatusCreated, answer.Body.With("undefined", "client_id")
				}
			}),
		},
	},
})

var registrationRefused = duringRegistration("registration-refused", "answers every registration with `invalid_redirect_uri`",
	proxy.Around(proxy.RegisterPath, func(*proxy.Request, proxy.Server) *proxy.Response { return proxy.OAuthError("invalid_redirect_uri") }))

// maxRegistrations leaves room for a client that tries each era and transport a few times.
const maxRegistrations = 10

func refusedRegistration(j *judge) {
	const want = "an error, or a changed registration"
	attempts := j.all(registration)
	if len(attempts) == 0 {
		return
	}
	sent := map[string]int{}
	for _, e := range attempts {
		if sent[e.RequestBody]++; sent[e.RequestBody] > maxRegistrations {
			j.broken(want, "the same one more than "+strconv.Itoa(maxRegistrations)+" times", attempts[0], e)
		}
	}
	if request := j.all(authorization).first(func(e *exchange) bool { return isUnset(e.clientID()) }); request != nil {
		j.broken(want, "an authorization request with the client id "+strconv.Quote(request.clientID()), attempts[0], request)
	}
	j.refrained(attempts[0])
}
