package clientcheck

import (
	"context"
	"net/http"
	"sync/atomic"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.cancel.target",
	Situations: []*Situation{userCancels, userCancelsOnStdio, handshakeStalls},
	Judge:      cancellationTargets,
	Untested:   inapplicable("the client sent no notifications/cancelled"),
	Sandbox: &Hint{
		Text:     "In a session, cancel a call. Then switch `stalled-handshake` on, connect anew, and give up waiting.",
		Revision: mcp.Rev20251125, ByHand: true,
		Also: []*Hint{{Quirks: []*Quirk{slowHandshake}, Revision: mcp.Rev20251125, ByHand: true}},
	},
	Flaws: []Flaw{
		{
			Name: "cancels-by-text", Summary: "turns the id of the request that it cancels into a string",
			Wrap: onMethod("notifications/cancelled", func(r *proxy.Request) {
				r.Body = r.Body.With(string(r.Body.Get("params", "requestId")), "params", "requestId")
			}),
			In: []*Situation{userCancels}, Revisions: legacyRevisions, Unseen: "the id may be that of a request which never left the client",
		},
		{
			Name: "cancels-initialize", Summary: "cancels an initialize that takes too long",
			Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				answer := next(r.Copy())
				if r.RPCMethod() == "initialize" && r.Context().Err() != nil {
					notice := testserver.Notification("notifications/cancelled", testserver.Object{"requestId": r.Body.Get("id")})
					r.Request = r.WithContext(context.WithoutCancel(r.Context()))
					next(r.Another(http.MethodPost, proxy.MCPPath, proxy.Encode(notice)))
				}
				return answer
			}),
			In: []*Situation{handshakeStalls},
		},
	},
})

var slowHandshake = &Quirk{
	Name: "stalled-handshake", Summary: "keeps `initialize` waiting for five seconds, and then answers 503",
	Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		if r.RPCMethod() != "initialize" {
			return next(r)
		}
		hold(r, patience)
		return proxy.Bare(http.StatusServiceUnavailable)
	}),
}

const connectStep = 1

var handshakeStalls = &Situation{
	Name: slowHandshake.Name, Summary: "does not answer the `initialize` of a second connection",
	Until: mcp.Rev20251125, HTTP: true, TestServer: testserver.All(),
	Steps: []contract.Step{contract.Wait(0), contract.Connect(clientLimit), contract.Wait(moment)},
	Script: func(next proxy.Server) proxy.Server {
		var called atomic.Bool
		return func(r *proxy.Request) *proxy.Response {
			if r.RPCMethod() == "tools/call" {
				called.Store(true)
			}
			if called.Load() {
				return slowHandshake.Wrap(next)(r)
			}
			return next(r)
		}
	},
}

// cancellationTargets cannot object to the id of a request that has been answered: the two may have crossed.
func cancellationTargets(j *judge) {
	requests := j.log.sent().where(func(m *message) bool { return m.IsRequest() })
	for _, notice := range j.log.sent("notifications/cancelled") {
		session := notice.exchange.session()
		// An id that was never seen may be that of a request which was given up before it left.
		pending := requests.before(notice).last(func(m *message) bool {
			open := m.response == nil || m.response.place > notice.place
			return open && m.exchange.session() == session && m.Method != "subscriptions/listen" && j.cancellationOf(m) == nil
		})
		target := requests.last(notice.cancels)
		// Without a session, the id may be that of another copy of the program.
		stalled := target != nil && target.Method == "initialize" && target.response == nil && !notice.exchange.revision.Modern()
		switch {
		case !j.Whole && (session == "" && !stalled || !j.fromStart()):
		case target != nil:
			j.expect(target.Method != "initialize", "no cancellation of initialize", string(notice.Raw), target.exchange, notice.exchange)
		case pending != nil && j.Whole:
			j.broken("the requestId "+string(pending.ID), string(notice.Param("requestId")), pending.exchange, notice.exchange)
		}
	}
	if stalled := j.log.sent("initialize").last(always); j.Situation == handshakeStalls && j.stepFailed(connectStep) && stalled.response == nil {
		j.refrained(stalled.exchange.in(j.Revision))
	}
}
