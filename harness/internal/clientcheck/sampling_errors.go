package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.sampling.errors",
	Situations: []*Situation{samplingDeclined, brokenToolResults},
	Judge:      samplingErrors,
	Flaws: []Flaw{
		{
			Name: "refusal-is-internal-error", Summary: "answers a person's refusal with -32603",
			Wrap: recodingRefusals(testserver.InternalError), In: []*Situation{samplingDeclined},
		},
		{
			Name: "overlooks-tool-results", Summary: "does not check that each tool use has its result",
			Wrap: editingQuestions(testserver.Sample, func(params proxy.Body) proxy.Body { return params.With(params.Items("messages")[:1], "messages") }),
			In:   []*Situation{brokenToolResults},
		},
	},
})

const codeUserRejected = -1

var samplingDeclined = &Situation{
	Name: "sampling-declined", Summary: "asks for a sample, which the person refuses",
	Until: mcp.Rev20251125, Needs: []string{"sampling"},
	Steps: []contract.Step{contract.Answer(contract.Decline, 0), contract.Call(questionTool, nil)},
	TestServer: questionnaire(func(c *testserver.Call) [][]testserver.Input {
		if !c.Capabilities.Has("sampling") {
			return nil
		}
		return inTurn(samplingInput("plain"))
	}).inStep,
}

var brokenToolResults = &Situation{
	Name: "broken-tool-results", Summary: "asks for samples whose tool result is in order, missing, and mixed with text",
	Since: mcp.Rev20251125, Until: mcp.Rev20251125, Needs: []string{"sampling.tools"},
	TestServer: questionnaire(func(c *testserver.Call) [][]testserver.Input {
		if !samplesWithTools(c) {
			return nil
		}
		type object = testserver.Object
		use := object{"role": "assistant", "content": []object{{"type": "tool_use", "id": "use-1", "name": "clock", "input": object{}}}}
		result := object{"type": "tool_result", "toolUseId": "use-1", "content": []object{testserver.TextBlock("Noon.")}}
		replying := func(blocks ...object) testserver.Input {
			return offeringClock(samplingInput("", use, object{"role": "user", "content": blocks}), "auto")
		}
		return inTurn(replying(result), replying(testserver.TextBlock("Go on.")), replying(result, testserver.TextBlock("Go on.")))
	}).inErrand,
}

func samplingErrors(j *judge) {
	questions := where(j.questions(testserver.Sample), func(q *question) bool { return q.answered != nil })
	switch {
	case len(questions) == 0:
	case j.Situation == samplingDeclined:
		j.expectRejection(questions[0])
	case !questions[0].hasResult():
		j.skip(inconclusive("the client gave no sample even for a tool result that is in order"), questions[0].asked, questions[0].answered)
	default:
		for _, q := range questions[1:] {
			got := "a sample"
			if q.refusal != nil {
				got = q.answer()
			}
			j.expect(q.refusedWith(mcp.CodeInvalidParams), "error -32602 for a tool result that is missing or mixed with text", got, q.asked, q.answered)
		}
	}
}

func (j *judge) expectRejection(q *question) {
	switch {
	case q.refusedWith(mcp.CodeMethodNotFound):
		j.skip(inconclusive("the client does not know "+q.method+" at all"), q.asked, q.answered)
	case q.hasResult():
		j.broken("an error for a request that the person refuses", "a sample by "+shape.Text(q.result, "model"), q.asked, q.answered)
	default:
		// Earlier revisions have the code only in an example.
		named := q.asked.revision >= mcp.Rev20251125
		j.expect(!named || q.refusedWith(codeUserRejected), "error -1 for a request that the person refuses", q.answer(), q.asked, q.answered)
	}
}
