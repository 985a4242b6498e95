package clientcheck

import (
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.sampling.choice",
	Situations: []*Situation{sampled},
	Judge:      toolChoice,
	Untested:   inapplicable("the client gave no sample with tools, or does not declare sampling.tools"),
	Flaws: []Flaw{
		{Name: "never-uses-tools", Summary: "samples as if toolChoice were none", Wrap: choosing("none")},
		{Name: "always-uses-tools", Summary: "samples as if toolChoice were required", Wrap: choosing("required")},
	},
})

func toolChoice(j *judge) {
	for _, q := range where(j.questions(testserver.Sample), (*question).hasResult) {
		content := shape.Member(q.result, "content")
		uses := shape.Text(content, "type") == "tool_use"
		for _, block := range shape.Items(content) {
			uses = uses || shape.Text(block, "type") == "tool_use"
		}
		switch shape.Text(q.params, "toolChoice", "mode") {
		case "none":
			j.expect(!uses, "no tool_use under the toolChoice none", "one", q.asked, q.answered)
		case "required":
			j.expect(uses, "a tool_use under the toolChoice required", "none", q.asked, q.answered)
		}
	}
}

func choosing(mode string) proxy.Wrapper {
	return editingQuestions(testserver.Sample, proxy.Set(mode, "toolChoice", "mode"))
}
