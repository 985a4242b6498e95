package clientcheck

import (
	"regexp"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.rpc.ids",
	Situations: []*Situation{Plain, twoAtOnce},
	Judge:      ids,
	Sandbox:    &Hint{Revision: mcp.Rev20251125},
	Flaws: []Flaw{
		{
			Name: "one-id", Summary: "gives every request the id 1",
			Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				id := r.Body.Get("id")
				if id == nil {
					return next(r)
				}
				r.Body = r.Body.With(1, "id")
				answer := next(r)
				answer.Body = answer.Body.With(id, "id")
				return answer
			}),
		},
	},
})

var twoAtOnce = &Situation{
	Name: "two-at-once", Summary: "asks for two calls, and answers when both have arrived",
	Script: together, EachEra: true,
}

// validID matches a string or an integer.
var validID = regexp.MustCompile(`^(".*"|-?\d+(\.0+)?)$`)

func ids(j *judge) {
	type use struct {
		opening *exchange
		id      string
	}
	used := map[use]*exchange{}
	for _, e := range j.all(rpc) {
		if e.isBatch() && e.revision != mcp.Rev20250326 {
			j.broken("one message per request", "a batch", e)
		}
		for _, m := range e.messages {
			if !m.IsRequest() {
				continue
			}
			j.expect(validID.Match(m.ID), "a string or an integer as id", string(m.ID), e)
			key := use{e.opening, string(m.ID)}
			if m.Method == "initialize" {
				key.opening = e
			}
			// What was turned away at the door may come again as it was.
			if !e.succeeded() {
				continue
			}
			if earlier := used[key]; earlier != nil && j.clash(earlier, e) {
				j.broken("a new id for each request", "id "+key.id+" twice", e, earlier)
			}
			used[key] = e
		}
	}
}

// clash reports whether two requests may not share an id.
func (h *history) clash(earlier, e *exchange) bool {
	if e.revision.Modern() {
		return h.Whole && earlier.revision.Modern() && e.Started.Before(earlier.Answered)
	}
	return e.opening != nil && (h.Whole || e.session() != "")
}
