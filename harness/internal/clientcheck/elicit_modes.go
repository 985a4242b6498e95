package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.elicit.modes",
	Situations: []*Situation{forms},
	Judge:      elicitModes,
	Flaws: []Flaw{
		{
			Name: "declares-elicitation-only", Summary: "declares elicitation, and has no handler for it",
			Wrap: lackingHandler(testserver.Elicit), Revisions: legacyRevisions,
		},
		{
			Name: "needs-mode", Summary: "refuses a form that has no mode",
			Wrap: editingQuestions(testserver.Elicit, func(params proxy.Body) proxy.Body {
				if params.Has("mode") {
					return params
				}
				return params.With("none", "mode")
			}),
			Revisions: legacyRevisions,
		},
	},
})

var forms = &Situation{
	Name: "forms", Summary: "elicits in each declared mode, with every type of field, and once without naming the mode",
	Since: mcp.Rev20250618, EachEra: true, Needs: []string{"elicitation"}, TestServer: questionnaire(eachMode).inErrand,
}

// eachMode begins with two small forms that differ only in naming their mode.
func eachMode(c *testserver.Call) [][]testserver.Input {
	var inputs []testserver.Input
	hasModes := c.Revision >= testserver.Rev20251125
	if takesForms(c.Capabilities) {
		if named := nameInput("named"); hasModes {
			named.Params["mode"] = "form"
			inputs = append(inputs, named)
		}
		inputs = append(inputs, nameInput("unnamed"), formInput("fields", everyField(c.Revision)))
	}
	if hasModes && c.Capabilities.Has("elicitation", "url") {
		inputs = append(inputs, urlInput(c))
	}
	return inTurn(inputs...)
}

// everyField requires none, so that a program may accept the form as it is.
func everyField(revision string) testserver.Object {
	type object = testserver.Object
	sizes := []string{"small", "large"}
	fields := object{
		"city":   object{"type": "string", "maxLength": 100, "default": "Tórshavn"},
		"guests": object{"type": "integer", "minimum": 0, "maximum": 100, "default": 0},
		"budget": object{"type": "number", "default": 95.5},
		"pets":   object{"type": "boolean", "default": false},
		"room":   object{"type": "string", "enum": sizes, "default": "large"},
		"bed":    object{"type": "string", "enum": sizes, "enumNames": []string{"Single", "Double"}, "default": "large"},
	}
	if revision < testserver.Rev20251125 {
		for name := range fields {
			fields.Delete(name, "default")
		}
		return fields
	}
	titled := []object{{"const": "sea", "title": "Sea"}, {"const": "hills", "title": "Hills"}}
	fields["view"] = object{"type": "string", "oneOf": titled, "default": "hills"}
	fields["towels"] = object{"type": "array", "items": object{"type": "string", "enum": sizes}, "default": sizes}
	fields["trips"] = object{"type": "array", "items": object{"anyOf": titled}, "default": []string{"sea"}}
	return fields
}

func (q *question) mode() string { return shape.Text(q.params, "mode") }

// elicitModes finds nothing wrong in 2026-07-28, where a client may give up without saying why.
func elicitModes(j *judge) {
	questions := j.questions(testserver.Elicit)
	if len(questions) == 0 {
		return
	}
	served := first(questions, (*question).hasResult)
	unnamed := first(questions, func(q *question) bool { return q.mode() == "" })
	rejected := func(q *question) bool { return q.refusedWith(mcp.CodeInvalidParams) }
	switch q := questions[0]; {
	case served == nil && len(where(questions, rejected)) == len(questions):
		j.broken("an answer in one of the declared modes", q.answer()+" in each", q.asked, q.answered)
	case served == nil:
		j.expectServed(q)
	case unnamed == nil:
		j.pass(served.asked, served.answered)
	case unnamed.hasResult():
		j.pass(unnamed.asked, unnamed.answered)
	case unnamed.refusal != nil && served.mode() == "form":
		j.broken("the same answer to a form without mode", unnamed.answer(), unnamed.asked, unnamed.answered, served.answered)
	}
}
