package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.ping",
	Situations: []*Situation{pinged},
	Judge:      pings,
	Flaws: []Flaw{
		{
			Name: "refuses-ping", Summary: "answers ping with an error",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if r.Body.Has("result") {
					r.Body = r.Body.Without("result").With(proxy.Object{"code": mcp.CodeMethodNotFound, "message": "Method not found"}, "error")
				}
			}),
		},
		{Name: "ignores-ping", Summary: "passes over a ping in the stream of its call", Wrap: blindTo("ping")},
	},
})

const inventedMethod = "example/invented"

// pinged stops asking at the first silence, which keeps one defect to one finding and one wait.
var pinged = &Situation{
	Name: "asks-in-call", Summary: "sends `ping`, an invented request, and one for each feature that the client has not declared",
	After: streamedCall, Until: mcp.Rev20251125, Withhold: []string{"elicitation", "sampling", "roots"},
	Call: func(c *testserver.Call) (testserver.Object, error) {
		for _, method := range append([]string{"ping", inventedMethod}, inputMethods(c, false)...) {
			if !responds(c, method, inputParams[method]) {
				break
			}
		}
		return callDone(c)
	},
}

func pings(j *judge) {
	for _, ping := range j.log.received("ping") {
		answer := ping.response
		if answer == nil {
			j.missResponse("an empty result", ping)
			continue
		}
		empty := answer.Result.Kind() == '{'
		for name := range shape.Members(answer.Result) {
			empty = empty && name == "_meta"
		}
		j.expect(empty, "an empty result", string(answer.Raw), ping.exchange, answer.exchange)
	}
}

// missResponse objects to a request of the server that a client has left unanswered for good.
func (j *judge) missResponse(want string, request *message) {
	if j.Whole {
		j.broken(want, "no response to "+request.Method+", from a client that "+j.Outcome, request.exchange)
	}
}
