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
		// While a person uses the client, a call without a state may be a new one.
		retry := requests.after(e).first(func(next *exchange) bool {
			return next.sameCall(e) && j.caller(next) == j.caller(e) && (j.Whole || next.Params.RequestState != nil)
		})
		if retry == nil {
			continue
		}
		same := retry.Params.RequestState != nil && decode[string](retry.Params.RequestState) == *result.RequestState
		j.expect(same, fmt.Sprintf("the requestState %q", *result.RequestState), string(retry.Params.RequestState), e, retry)
		j.expect(string(retry.ID) != string(e.ID), "a new id on the retry", "id "+string(e.ID)+" again", e, retry)
	}
}
