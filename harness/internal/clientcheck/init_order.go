package clientcheck

import (
	"net/http"
)

var _ = define(Check{
	ID:         "client.init.order",
	Situations: []*Situation{Plain, sessionVanishes},
	Judge:      handshake,
	Sandbox:    &Hint{},
	Flaws: []Flaw{
		{
			Name: "never-initialized", Summary: "sends no notifications/initialized",
			Wrap: withheld("notifications/initialized", http.StatusAccepted),
		},
	},
})

func handshake(j *judge) {
	const want = "notifications/initialized before other requests"
	sessions := j.sessions()
	for _, opening := range j.openings() {
		session := sessions[opening]
		work, notice := session.first(isWork), session.first(isInitialized)
		switch {
		case notice != nil && work != nil && notice.Started.Sub(work.Started) > settled:
			j.broken(want, work.RPC+" first", opening, work, notice)
		case notice != nil:
			j.pass(opening, notice)
		case work != nil && (j.Whole || j.now().Sub(work.Started) > settled):
			j.broken(want, work.RPC+" without it", opening, work)
		}
	}
	for _, e := range j.all(rpc) {
		if !isWork(e) || e.revision.Modern() || e.Status == http.StatusUnauthorized {
			continue
		}
		if e.RPC == "initialize" {
			return
		}
		// A session id may stem from before the recording began.
		if j.fromStart() && (j.Whole || e.session() == "") {
			j.broken("initialize first", e.RPC, e)
		}
	}
}

func isInitialized(e *exchange) bool {
	const method = "notifications/initialized"
	return e.RPC == method || len(e.messages.sent(method)) > 0
}
