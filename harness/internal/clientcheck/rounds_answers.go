package clientcheck

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.rounds.answers",
	Situations: []*Situation{severalInputs, inputsEverywhere, forms},
	Judge:      roundAnswers,
	Untested:   answersNoInput,
	Sandbox:    whenAsked,
	Flaws: []Flaw{
		{
			Name: "answers-in-part", Summary: "leaves the roots out of its answers",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) { r.Body = r.Body.Without("params", "inputResponses", "roots") }),
			In:   []*Situation{severalInputs},
		},
		{
			Name: "wraps-answers", Summary: "puts each sample under result, as in a response",
			Wrap: editingAnswers(testserver.Sample, func(result proxy.Body) proxy.Body { return proxy.Encode(proxy.Object{"result": result}) }),
			In:   []*Situation{severalInputs},
		},
		{
			Name: "retries-without-arguments", Summary: "leaves the arguments out of a retry",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if r.Body.Has("params", "inputResponses") {
					r.Body = r.Body.Without("params", "arguments")
				}
			}),
			In: []*Situation{inputsEverywhere},
		},
	},
})

var answersNoInput = inapplicable("the client declares no elicitation, sampling or roots, or gave up when asked, which is legal")

var severalInputs = &Situation{
	Name: "several-inputs", Summary: "asks for all that the client declares at once, and then for one thing more without a `requestState`",
	Since: mcp.Rev20260728, TestServer: allThenOne.inErrand,
}

var allThenOne questionnaire = func(c *testserver.Call) [][]testserver.Input {
	inputs := declaredInputs(c.Revision, c.Capabilities)
	if len(inputs) == 0 {
		return nil
	}
	again := inputs[0]
	again.Key = "again"
	return [][]testserver.Input{inputs, {again}}
}

const askingResource = "test://asking"

var inputsEverywhere = &Situation{
	Name: "inputs-everywhere", Summary: "asks in the same way during a call with arguments, a prompt and a read",
	Since: mcp.Rev20260728,
	Steps: []contract.Step{
		contract.Call(questionTool, mcp.Object{"topic": "time"}), contract.Get("asking", mcp.Object{"topic": "time"}), contract.Read(askingResource),
	},
	TestServer: func(c *testserver.Config) {
		c.Prompts = []testserver.Prompt{{
			Name: "asking", Arguments: []testserver.Argument{{Name: "topic"}},
			Get: allThenOne.handler(testserver.Messages(testserver.TextBlock("Done."))),
		}}
		c.Resources = []testserver.Resource{{URI: askingResource, Name: "asking"}}
		contents := []testserver.Object{{"uri": askingResource, "text": "Done."}}
		c.Methods["resources/read"] = allThenOne.handler(testserver.Object{"contents": contents, "ttlMs": 0, "cacheScope": "private"})
		allThenOne.inStep(c)
	},
}

// roundAnswers leaves what is inside an answer to the check on its feature.
func roundAnswers(j *judge) {
	for _, r := range j.rounds() {
		if r.retry == nil {
			continue
		}
		for _, q := range r.questions() {
			want := "a result of " + q.method + " under the key " + q.key
			if q.result == nil {
				j.broken(want, "a retry without it", q.asked, q.answered)
			} else {
				j.expect(q.result.Kind() == '{' && !q.answersAnother(), want, q.answer(), q.asked, q.answered)
			}
		}
		// A person may call the tool again with other arguments, but not with the state of these questions.
		sure := j.Whole || len(r.questions()) > 0 && r.retry.exchange.returnsStateOf(r.result.exchange)
		if before, after := r.result.request.Param("arguments"), r.retry.Param("arguments"); sure && !sameArguments(before, after) {
			j.broken("the arguments "+string(before)+" again", "a retry with other arguments, or none", r.result.exchange, r.retry.exchange)
		}
	}
}

func sameArguments(a, b jsontext.Value) bool {
	canonical := func(arguments jsontext.Value) []byte {
		if arguments = slices.Clone(arguments); arguments.Kind() != '{' || arguments.Canonicalize() != nil {
			return []byte("{}")
		}
		return arguments
	}
	return bytes.Equal(canonical(a), canonical(b))
}
