package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.sampling.tools",
	Situations: []*Situation{undeclaredTools},
	Judge:      refusesTools,
	Untested:   untested("have it follow MCPCONFORM_WITHHOLD", "the client declares sampling.tools"),
	Flaws: []Flaw{{
		Name: "overlooks-tools", Summary: "samples as if a request had no tools",
		Wrap: editingQuestions(testserver.Sample, func(params proxy.Body) proxy.Body { return params.Without("tools").Without("toolChoice") }),
	}},
})

var undeclaredTools = &Situation{
	Name: "undeclared-tools", Summary: "asks for a sample, and then for one with tools, which the client does not declare",
	Since: mcp.Rev20251125, EachEra: true, Needs: []string{"sampling"}, Withhold: []string{"sampling.tools"},
	TestServer: questionnaire(func(c *testserver.Call) [][]testserver.Input {
		if !c.Capabilities.Has("sampling") || samplesWithTools(c) {
			return nil
		}
		return inTurn(samplingInput("plain"), offeringClock(samplingInput("tools"), "auto"))
	}).inErrand,
}

// refusesTools counts a refusal only after the client has answered the same request without tools.
func refusesTools(j *judge) {
	questions := j.questions(testserver.Sample)
	if len(questions) == 0 {
		return
	}
	plain, withTools := questions[0], last(questions, always)
	switch {
	case !plain.hasResult() || withTools == plain:
		j.skip(inconclusive("the client gave no sample even without tools"), plain.asked, plain.answered)
	case withTools.hasResult():
		j.broken("no sample for a request with tools, since sampling.tools is not declared", "one", withTools.asked, withTools.answered)
	case withTools.refusal != nil:
		j.pass(withTools.asked, withTools.answered, plain.answered)
	case withTools.key != "":
		j.refrained(withTools.asked, plain.answered)
	default:
		j.skip(inconclusive("the client did not answer"), withTools.asked)
	}
}
