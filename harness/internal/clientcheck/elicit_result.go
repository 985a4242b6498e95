package clientcheck

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.elicit.result",
	Situations: []*Situation{forms, formsRefused},
	Judge:      elicitResults,
	Sandbox:    whenAsked,
	Flaws: []Flaw{
		{
			Name: "says-reject", Summary: "has an action that the protocol lacks",
			Wrap: editingAnswers(testserver.Elicit, proxy.Set("reject", "action")), In: []*Situation{forms},
		},
		{
			Name: "nests-content", Summary: "has an object among the values of a form",
			Wrap: editingAnswers(testserver.Elicit, proxy.Set("Sam", "content", "name", "first")), In: []*Situation{forms},
		},
		{
			Name: "ignores-field-type", Summary: "fills a text field with a number",
			Wrap: editingAnswers(testserver.Elicit, proxy.Set(7, "content", "name")), In: []*Situation{forms},
		},
	},
})

var formsRefused = &Situation{
	Name: "forms-refused", Summary: "elicits from a person who declines, and from one who cancels",
	Since: mcp.Rev20250618, Needs: []string{"elicitation"},
	Steps: []contract.Step{
		contract.Answer(contract.Decline, 0), contract.Call(questionTool, nil),
		contract.Answer(contract.Dismiss, 0), contract.Call(questionTool, nil),
	},
	TestServer: testserver.AddTool(testserver.Tool{
		Name: questionTool, Description: "Asks the client.", ReadOnly: true,
		Run: func(c *testserver.Call) (testserver.Object, error) {
			_, err := c.Ask(nameInput("form"))
			return testserver.Textf("Done."), err
		},
	}),
}

func elicitResults(j *judge) {
	for _, q := range where(j.questions(testserver.Elicit), (*question).hasResult) {
		if !j.fitsSchema(q) {
			continue
		}
		content := shape.Member(q.result, "content")
		switch {
		case q.mode() == "url" && len(decode[proxy.Object](content)) > 0:
			j.warn("no content in URL mode", string(content), q.asked, q.answered)
		case q.mode() != "url" && q.action() == "accept" && content != nil && misfit(shape.Member(q.params, "requestedSchema"), content) != nil:
			j.warn("content that fits the requestedSchema", string(content), q.asked, q.answered)
		default:
			j.pass(q.asked, q.answered)
		}
	}
}

func (q *question) action() string { return shape.Text(q.result, "action") }

// misfit validates content against the schema of a form. One that does not compile admits anything.
func misfit(schema, content jsontext.Value) error {
	const name = "urn:mcpconform:form"
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	instance, _ := jsonschema.UnmarshalJSON(bytes.NewReader(content))
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	_ = compiler.AddResource(name, document) // Compile then fails too.
	if compiled, _ := compiler.Compile(name); compiled != nil {
		return compiled.Validate(instance)
	}
	return nil
}
