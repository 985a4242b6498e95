package clientcheck

import (
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.rpc.no-responses",
	Situations: []*Situation{strayRequest},
	Judge:      noResponses,
	Flaws: []Flaw{{
		Name: "answers-modern-ping", Summary: "answers `ping` in 2026-07-28 too",
		Wrap: alsoSends(hasMethod("ping"), func(ping proxy.Body) proxy.Object {
			return proxy.Object{"id": ping.Get("id"), "result": proxy.Object{}}
		}),
	}},
})

var strayRequest = &Situation{
	Name: "stray-request", Summary: "sends `ping` during the call, which 2026-07-28 forbids",
	After: streamedCall,
	Call: func(c *testserver.Call) (testserver.Object, error) {
		c.Send(serverRequest("stray", "ping", nil))
		return doneAfter(2*moment, c)
	},
}

// noResponses lets a client fail the call, since the server has broken the protocol.
func noResponses(j *judge) {
	for _, ping := range j.log.received("ping") {
		if answer := j.log.sent().first(func(m *message) bool { return m.IsResponse() }); answer != nil {
			j.broken("no response", string(answer.Raw), ping.exchange, answer.exchange)
		} else {
			j.refrained(ping.exchange)
		}
	}
}
