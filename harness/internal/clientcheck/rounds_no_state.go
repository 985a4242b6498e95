package clientcheck

import (
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.rounds.no-state",
	Situations: []*Situation{severalInputs, forms},
	Judge:      noStateInvented,
	Untested:   answersNoInput,
	Flaws: []Flaw{{
		Name: "keeps-request-state", Summary: "sends the requestState of an earlier round when a later one has none",
		Wrap: proxy.Remembering(func(states *proxy.Memory[string]) proxy.Wrapper {
			return proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				tool := r.Body.Text("params", "name")
				if state := r.Body.Text("params", "requestState"); state != "" {
					states.Put(tool, state)
				} else if state, kept := states.Get(tool); kept {
					r.Body = r.Body.With(state, "params", "requestState")
				}
			})
		}),
		In: []*Situation{severalInputs},
	}},
})

func noStateInvented(j *judge) {
	for _, r := range j.rounds() {
		if r.retry != nil && shape.Member(r.result.Result, "requestState") == nil {
			state := r.retry.Param("requestState")
			j.expect(state == nil, "no requestState after a result without one", string(state), r.result.exchange, r.retry.exchange)
		}
	}
}
