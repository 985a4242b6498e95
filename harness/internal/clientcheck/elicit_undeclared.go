package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.elicit.undeclared",
	Situations: []*Situation{undeclaredMode},
	Judge:      refusesMode,
	Untested:   untested("have it follow MCPCONFORM_WITHHOLD", "the client declares both modes"),
	Flaws: []Flaw{
		{
			Name: "serves-any-mode", Summary: "answers in a mode that it does not declare",
			Wrap: editingQuestions(testserver.Elicit, proxy.Set("form", "mode")),
		},
		{Name: "mode-is-internal-error", Summary: "refuses a mode with -32603", Wrap: recodingRefusals(testserver.InternalError)},
	},
})

var undeclaredMode = &Situation{
	Name: "undeclared-mode", Summary: "elicits in the mode that the client does not declare",
	Since: mcp.Rev20251125, Until: mcp.Rev20251125, Needs: []string{"elicitation"}, Withhold: []string{"elicitation.url"},
	TestServer: questionnaire(func(c *testserver.Call) [][]testserver.Input {
		switch {
		case !c.Capabilities.Has("elicitation"):
		case !c.Capabilities.Has("elicitation", "url"):
			return inTurn(urlInput(c))
		case !takesForms(c.Capabilities):
			return inTurn(nameInput("form"))
		}
		return nil
	}).inErrand,
}

func refusesMode(j *judge) {
	for _, q := range j.questions(testserver.Elicit) {
		switch {
		case q.answered == nil:
			j.skip(inconclusive("the client did not answer"), q.asked)
		case q.refusedWith(mcp.CodeMethodNotFound):
			j.skip(inconclusive("the client does not know "+q.method+" at all"), q.asked, q.answered)
		default:
			j.expect(q.refusedWith(mcp.CodeInvalidParams), "error -32602 for a mode that is not declared", q.answer(), q.asked, q.answered)
		}
	}
}
