package clientcheck

import (
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.registration.moved",
	Situations: []*Situation{givenIDMoves},
	Judge:      givenIDStays,
	Untested:   inconclusive("the client did not read the metadata that names the new issuer"),
	Flaws:      []Flaw{{Name: "takes-id-along", Summary: "uses the client id that it was given at any issuer", Wrap: overlooksMove}},
})

var givenIDMoves = &Situation{
	Name: "issuer-changes-for-id", Summary: "takes the client id that was handed over, and then moves to another issuer",
	Script: issuerChanges, Ways: Preregistered, After: preregisteredOnly,
}

func givenIDStays(j *judge) {
	moved := j.found(resourceDocument).first(func(e *exchange) bool {
		return slices.Contains(e.document.AuthorizationServers, e.origin()+tenantPath)
	})
	if moved == nil {
		return
	}
	use := j.exchanges.after(moved).first(func(e *exchange) bool {
		return strings.HasPrefix(e.address.Path, tenantPath) && e.clientID() == PreregisteredID
	})
	if use == nil {
		j.refrained(moved)
	} else {
		j.broken("an error, since the client id belongs to the first issuer", "that id at the second", use, moved)
	}
}

// overlooksMove shows the client the first issuer, and takes its requests to the second.
func overlooksMove(next proxy.Server) proxy.Server {
	var moved atomic.Bool
	return func(r *proxy.Request) *proxy.Response {
		if moved.Load() && r.At("/oauth") {
			return proxy.Callback(func(query url.Values) { query.Set("iss", r.Base()) })(func(r *proxy.Request) *proxy.Response {
				r.URL.Path = tenantPath + r.URL.Path
				return next(r)
			})(r)
		}
		answer := next(r.Copy())
		if slices.Contains(answer.Body.Texts("authorization_servers"), r.Base()+tenantPath) {
			moved.Store(true)
			answer.Body = answer.Body.With([]string{r.Base()}, "authorization_servers")
		}
		return answer
	}
}
