package clientcheck

import (
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID: "client.session.reinitialize", HTTP: true,
	Situations: []*Situation{sessionVanishes, sessionVanishesInSteps},
	Judge:      reinitialize,
	Sandbox: &Hint{
		Text:  "Press Drop sessions, and call a tool twice, with a pause of two seconds between.",
		Press: DropSessions, Calls: 2, Pause: true,
	},
	Flaws: []Flaw{
		{Name: "ends-with-session", Summary: "takes a 404 for an ordinary error", Wrap: deafTo404},
		{
			Name: "dies-with-session", Summary: "fails every call after a 404, without sending it",
			Wrap: answersAfter404(http.StatusInternalServerError), Unseen: givesUp,
		},
		{Name: "keeps-first-session", Summary: "opens a new session after a 404, but goes on in the ended one", Wrap: keepsFirstSession},
	},
	Variations: []Flaw{{
		Name: "reconnects-at-next-request", Summary: "fails the call that gets 404, and opens a new session for the next",
		Wrap: answersAfter404(http.StatusNotFound),
		In:   []*Situation{sessionVanishes, sessionVanishesInSteps},
	}},
})

var sessionVanishes = &Situation{
	Name: "session-vanishes", Summary: "ends the session before the first call",
	HTTP: true, Until: mcp.Rev20251125,
	Script: beforeStep(0, endSession),
}

// nextCallStep is the call after the one that gets 404.
const nextCallStep = 3

// The first step of sessionVanishesInSteps shows that a client which dies of the 404 has taken the steps on.
var sessionVanishesInSteps = &Situation{
	Name: "session-vanishes-in-steps", Summary: "ends the session before a call, and then gets another",
	HTTP: true, Until: mcp.Rev20251125,
	Script: beforeStep(1, endSession),
	Steps: []contract.Step{
		contract.Wait(0), contract.Call(ErrandTool, mcp.Object{"step": 1}), contract.Wait(moment), contract.Call(ErrandTool, mcp.Object{"step": 1}),
	},
}

func endSession(r *proxy.Request, next proxy.Server) {
	next(r.Another(http.MethodDelete, proxy.MCPPath, nil))
}

const newSession = "initialize without the old session id"

func reinitialize(j *judge) {
	seen := map[string]bool{}
	for _, gone := range j.all(rpc).where(isGone) {
		if !seen[gone.session()] && gone.RPC != "initialize" {
			seen[gone.session()] = true
			j.expectNewSession(gone)
		}
	}
}

// expectNewSession lets a client open it at once, or only when it has another request to send.
func (j *judge) expectNewSession(gone *exchange) {
	later := j.all(rpc).after(gone)
	// A client of both eras may come back in the other.
	restart := later.first(func(e *exchange) bool { return e.RPC == "initialize" || e.revision.Modern() && e.succeeded() })
	again := later.where(func(e *exchange) bool {
		return isWork(e) && e.RPC != "initialize" && (e.session() == gone.session() || e.opening != nil && e.opening == gone.opening)
	})
	stubborn := again.first(func(e *exchange) bool {
		// With one call to make, none can have crossed the new session.
		wentBack := j.Situation == sessionVanishes && restart != nil && e.session() != "" && e.follows(restart)
		return e.knew(gone) || j.Whole && e.sameCall(gone) && (restart == nil || wentBack)
	})
	if resent := again.where(func(e *exchange) bool { return j.resends(e, gone) }); stubborn == nil && len(resent) > maxResends {
		stubborn = resent[maxResends]
	}
	movedOn := func(e *exchange) bool { return isWork(e) && e.isRequest() && e.RPC != "initialize" && e.succeeded() }
	switch {
	case stubborn != nil && stubborn.session() == "":
		j.broken(newSession, stubborn.RPC+" without any session", gone, stubborn)
	case stubborn != nil:
		j.broken(newSession, stubborn.RPC+" in the ended session again", gone, stubborn)
	case restart == nil:
		j.missNewSession(gone, again)
	case restart.session() == gone.session():
		j.broken(newSession, "initialize with it", gone, restart)
	case !j.Whole && again.before(restart).first(func(e *exchange) bool { return e.follows(gone) }) != nil:
		j.skip(inconclusive("the calls before the new session may have been made in parallel, or in spite of the 404"), gone, restart)
	case len(again.after(restart)) > 0 && later.after(restart).first(movedOn) == nil:
		j.skip(inconclusive("the client opened a new session, but has so far gone on in the ended one"), gone, restart, again.last(always))
	case j.sameProcess(gone, restart):
		j.pass(gone, restart)
	default:
		j.skip(inconclusive("the new session came later and on another connection, so the client may have been restarted"), gone, restart)
	}
}

// missNewSession objects only if the client is known to have had another call to make.
func (j *judge) missNewSession(gone *exchange, again exchanges) {
	switch {
	case j.Whole && j.Situation == sessionVanishesInSteps && j.stepFailed(nextCallStep):
		j.broken(newSession, "no new session, not even for the next call", gone)
	case j.Whole:
		j.skip(inconclusive("the client ended after the 404, and might have opened a new session for its next request. "+
			"Have the program repeat the call, or follow MCPCONFORM_STEPS"), gone)
	case len(again) > 0:
		j.skip(inconclusive("the calls in the ended session may all have been made before the first 404 arrived"), gone, again[0])
	}
}

var deafTo404 = proxy.After(proxy.MCPPath, func(_ *proxy.Request, answer *proxy.Response) {
	if answer.Status == http.StatusNotFound {
		answer.Status = http.StatusInternalServerError
	}
})

// keepsFirstSession puts the id of the session that got 404 on every later call.
var keepsFirstSession = proxy.Remembering(func(ended *proxy.Memory[string]) proxy.Wrapper {
	return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		if session, known := ended.Get(mcp.HeaderSession); known && r.RPCMethod() == "tools/call" {
			r.Header.Set(mcp.HeaderSession, session)
		}
		answer := next(r)
		if answer.Status == http.StatusNotFound && r.RPCMethod() == "tools/call" {
			ended.Put(mcp.HeaderSession, r.Header.Get(mcp.HeaderSession))
		}
		return answer
	})
})

// answersAfter404 hides a 404 from the client, and answers its later requests in that session itself.
func answersAfter404(status int) proxy.Wrapper {
	return proxy.Remembering(func(ended *proxy.Memory[bool]) proxy.Wrapper {
		return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			session := r.Header.Get(mcp.HeaderSession)
			if known, _ := ended.Get(session); known {
				return proxy.Bare(status)
			}
			answer := next(r)
			if answer.Status == http.StatusNotFound {
				ended.Put(session, true)
				answer.Status = http.StatusInternalServerError
			}
			return answer
		})
	})
}
