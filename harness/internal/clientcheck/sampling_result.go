package clientcheck

import (
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.sampling.result",
	Situations: []*Situation{sampled},
	Judge:      samplingResults,
	Sandbox:    whenAsked,
	Flaws: []Flaw{
		{Name: "names-no-model", Summary: "leaves model out of a sample", Wrap: editingAnswers(testserver.Sample, proxy.Drop("model"))},
		{
			Name: "declares-sampling-only", Summary: "declares sampling, and has no handler for it",
			Wrap: lackingHandler(testserver.Sample), Revisions: legacyRevisions,
		},
	},
})

var sampled = &Situation{
	Name: "sampled", Summary: "asks for a sample, and from a client that takes tools for one with and one without their use",
	EachEra: true, Needs: []string{"sampling"},
	TestServer: questionnaire(func(c *testserver.Call) [][]testserver.Input {
		switch {
		case samplesWithTools(c):
			return inTurn(samplingInput("plain"), offeringClock(samplingInput("none"), "none"), offeringClock(samplingInput("required"), "required"))
		case c.Capabilities.Has("sampling"):
			return inTurn(samplingInput("plain"))
		}
		return nil
	}).inErrand,
}

func samplesWithTools(c *testserver.Call) bool {
	return c.Revision >= testserver.Rev20251125 && c.Capabilities.Has("sampling", "tools")
}

func samplingResults(j *judge) {
	for _, q := range j.questions(testserver.Sample) {
		if j.expectServed(q); q.hasResult() && j.fitsSchema(q) {
			j.pass(q.asked, q.answered)
		}
	}
}
