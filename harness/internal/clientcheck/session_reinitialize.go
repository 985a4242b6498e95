package clientcheck

import (
	"cmp"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID: "client.session.reinitialize", HTTP: true,
	Situations: []*Situation{sessionVanishes},
	Judge:      reinitialize,
	Sandbox:    &Hint{Text: "Press Drop sessions, and call a tool twice, with a pause of two seconds between.", Press: DropSessions, Calls: 2},
	Flaws: []Flaw{
		{
			Name: "ends-with-session", Summary: "takes a 404 for an ordinary error",
			Wrap: proxy.After(proxy.MCPPath, func(_ *proxy.Request, answer *proxy.Response) {
				if answer.Status == http.StatusNotFound {
					answer.Status = http.StatusInternalServerError
				}
			}),
		},
	},
})

var sessionVanishes = &Situation{
	Name: "session-vanishes", Summary: "ends the session before the first call",
	HTTP: true, Until: mcp.Rev20251125,
	Script: beforeStep(0, func(r *proxy.Request, next proxy.Server) { next(r.Another(http.MethodDelete, proxy.MCPPath, nil)) }),
}

func reinitialize(j *judge) {
	const want = "initialize without the old session id"
	requests := j.all(rpc)
	seen := map[string]bool{}
	for _, gone := range requests.where(isGone) {
		if seen[gone.session()] || gone.RPC == "initialize" {
			continue
		}
		seen[gone.session()] = true
		later := requests.after(gone)
		// A client of both eras may come back in the other.
		restart := later.first(func(e *exchange) bool { return e.RPC == "initialize" || e.revision.Modern() && e.succeeded() })
		inSession := func(e *exchange) bool { return e.session() == gone.session() && e.isRequest() && e.RPC != "initialize" }
		again := later.where(func(e *exchange) bool { return inSession(e) && isWork(e) })
		together := sentTogether(gone, requests.where(inSession))
		stubborn := again.where(func(e *exchange) bool { return j.persists(gone, e, restart, together) })
		for _, e := range stubborn {
			j.broken(want, e.RPC+" in the ended session again", gone, e)
		}
		switch {
		case restart == nil && j.Whole && len(stubborn) == 0:
			j.broken(want, "no new session", gone, cmp.Or(later.last(always), gone))
		case restart == nil && len(again) > 0:
			j.skip(inconclusive("the calls in the ended session may all have been made before the first 404 arrived"), gone, again[0])
		case restart == nil:
		case restart.session() == gone.session():
			j.broken(want, "initialize with it", gone, restart)
		case !j.Whole && later.before(restart).first(func(e *exchange) bool { return inSession(e) && e.knew(gone) }) != nil:
			j.skip(inconclusive("the client went on in the ended session, and then a new one was opened at once"), gone, restart)
		case j.sameProcess(gone, restart):
			j.pass(gone, restart)
		default:
			j.skip(inconclusive("the new session came later and on another connection, so the client may have been restarted"), gone, restart)
		}
	}
}

// persists reports whether e went to an ended session although the client knew better. Calls that
// were already on their way, or in a queue, are excused if the client then starts anew by itself.
func (h *history) persists(gone, e, restart *exchange, together bool) bool {
	if restart != nil && restart.Started.Sub(gone.Answered) <= settled && (h.sameProcess(gone, restart) || h.sameProcess(e, restart)) {
		return e.Started.Sub(gone.Answered) > settled
	}
	if e.knew(gone) || h.Whole || h.Stopped {
		return e.knew(gone) || h.Whole && restart == nil
	}
	// Some clients take turns on their connections, so the order of time is all there is to go by.
	return !together && e.follows(gone) && (restart != nil || h.now().Sub(gone.Answered) > settled)
}
