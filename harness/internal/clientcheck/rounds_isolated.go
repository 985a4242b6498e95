package clientcheck

import (
	"strconv"
	"sync"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.rounds.isolated",
	Situations: []*Situation{interruptedTogether},
	Judge:      isolatedRounds,
	Untested:   makesNoNextCalls,
	Flaws: []Flaw{
		{Name: "shares-request-state", Summary: "sends its latest requestState with every later call", Wrap: carryingOver("requestState")},
		{Name: "shares-answers", Summary: "sends its latest answers with every later call", Wrap: carryingOver("inputResponses")},
	},
})

var interruptedTogether = &Situation{
	Name: "interrupted-together", Summary: "requires input for two calls at the same moment, and then asks for a third",
	Since: mcp.Rev20260728, Script: together,
	TestServer: func(config *testserver.Config) {
		var interrupted sync.Map
		config.Tools[0].Run = func(c *testserver.Call) (testserver.Object, error) {
			step := int(c.Arguments().Number("step"))
			_, again := interrupted.LoadOrStore(step, true)
			switch {
			case !again && (step == 1 || step == 2):
				return requiringInput("step-"+strconv.Itoa(step), declaredInputs(c.Revision, c.Capabilities)...), nil
			case step == 1:
				return testserver.Structured(testserver.Object{"next": []proxy.Object{errandStep(3)}}), nil
			}
			return testserver.Textf("Done."), nil
		}
	},
}

// isolatedRounds passes a client once it has retried one call, and then made another that carries nothing of it.
func isolatedRounds(j *judge) {
	const want = "a requestState and answers only on the retry of their own request"
	var retry *message
	for _, m := range j.log.sent().where((*message).IsRequest) {
		isOwn := func(interim *message) bool {
			return interim.request.Method == m.Method && sameArguments(interim.request.Param("arguments"), m.Param("arguments"))
		}
		interims := j.log.before(m).received().where(func(result *message) bool {
			return result.request != nil && shape.Text(result.Result, "resultType") == mcp.InputRequired
		})
		state := shape.Text(m.Params, "requestState")
		source := interims.first(func(interim *message) bool { return shape.Text(interim.Result, "requestState") == state })
		switch {
		case source != nil && !isOwn(source):
			j.broken(want, "the requestState of another call", m.exchange, source.exchange)
		case interims.first(isOwn) != nil:
			retry = m
		case len(decode[proxy.Object](m.Param("inputResponses"))) > 0:
			j.broken(want, "inputResponses on a request that was asked nothing", m.exchange)
		case retry != nil && m.Method == retry.Method:
			j.pass(m.exchange, retry.exchange)
		}
	}
	if rounds := j.rounds(); len(rounds) > 0 && retry == nil {
		j.skip(inapplicable("the client did not repeat a call after `input_required`, which is optional"), rounds[0].result.exchange)
	}
}

func carryingOver(member string) proxy.Wrapper {
	return proxy.Remembering(func(latest *proxy.Memory[proxy.Body]) proxy.Wrapper {
		return proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
			if r.Body.Has("params", member) {
				latest.Put(member, r.Body.Get("params", member))
			} else if value, kept := latest.Get(member); kept && r.RPCMethod() == "tools/call" {
				r.Body = r.Body.With(value, "params", member)
			}
		})
	})
}
