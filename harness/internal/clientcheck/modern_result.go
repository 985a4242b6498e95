package clientcheck

import (
	"fmt"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.modern.result",
	Situations: []*Situation{twoRounds},
	Judge:      modernResults,
	Untested:   inapplicable("the client did not repeat the call after `input_required`, which is optional"),
	Sandbox:    &Hint{Text: "Switch `two-round-tool` on, and call `slow_report`.", Quirks: []*Quirk{twoRoundTool}, Tool: "slow_report"},
	Flaws: []Flaw{
		{
			Name: "drops-request-state", Summary: "retries without the requestState",
			Wrap:   proxy.Before(proxy.MCPPath, func(r *proxy.Request) { r.Body = r.Body.Without("params", "requestState") }),
			Unseen: "a call without a state may be a new one",
		},
	},
	Variations: []Flaw{
		{
			Name: "needs-result-type", Summary: "refuses a result without resultType",
			Wrap: proxy.After(proxy.MCPPath, func(r *proxy.Request, answer *proxy.Response) {
				if r.Modern() && answer.Body.Has("result") && !answer.Body.Has("result", "resultType") {
					*answer = *proxy.Bare(http.StatusInternalServerError)
				}
			}),
			In: []*Situation{twoRounds},
		},
	},
})

var twoRoundTool = &Quirk{
	Name: "two-round-tool", Summary: "has a tool that must be called again with its `requestState`",
	Wrap: proxy.TwoRoundTool,
}

var twoRounds = &Situation{
	Name: "two-rounds", Summary: "answers the call with `input_required` and a `requestState`",
	Script: atFirst(secondRound),
}

func secondRound(r *proxy.Request, _ proxy.Server) *proxy.Response {
	if r.Body.Text("params", "requestState") == proxy.IssuedState(r) {
		return asking(r, proxy.Object{})
	}
	return proxy.SlowReport(r)
}

func modernResults(j *judge) {
	requests := j.all(rpc).where(isModern)
	for _, e := range requests {
		result := e.reply.Result
		if result == nil || result.ResultType != mcp.InputRequired || result.RequestState == nil {
			continue
		}
		calls := requests.where(func(other *exchange) bool { return other.sameCall(e) && j.caller(other) == j.caller(e) })
		// While a person uses the client, a call without a state may be a new one, and one with
		// the state of another result is the retry of a parallel call.
		retry := calls.after(e).first(func(next *exchange) bool {
			return j.Whole || next.returnsStateOf(e) || next.Params.RequestState != nil && calls.first(next.returnsStateOf) == nil
		})
		if retry == nil {
			continue
		}
		j.expect(retry.returnsStateOf(e), fmt.Sprintf("the requestState %q", *result.RequestState), string(retry.Params.RequestState), e, retry)
		if j.resends(retry, e) {
			j.expect(string(retry.ID) != string(e.ID), "a new id on the retry", "id "+string(e.ID)+" again", e, retry)
		}
	}
}

// returnsStateOf reports whether a request carries the requestState of the answer to another.
func (e *exchange) returnsStateOf(other *exchange) bool {
	result := other.reply.Result
	return e.Params.RequestState != nil && result != nil && result.RequestState != nil && decode[string](e.Params.RequestState) == *result.RequestState
}
