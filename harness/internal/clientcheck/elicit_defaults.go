package clientcheck

import (
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.elicit.defaults",
	Situations: []*Situation{forms},
	Judge:      elicitDefaults,
	Untested:   inapplicable("the client accepted no form with its defaults, and supporting them is optional"),
	Flaws: []Flaw{{
		Name: "drops-false-default", Summary: "applies a default only if it is truthy",
		Wrap: editingAnswers(testserver.Elicit, func(result proxy.Body) proxy.Body {
			return result.Without("content", "pets").Without("content", "guests")
		}),
	}},
})

// elicitDefaults knows a client that supports defaults by the city, which no program would think of.
// A field with another value may have been touched.
func elicitDefaults(j *judge) {
	for _, q := range j.questions(testserver.Elicit) {
		fields := shape.Member(q.params, "requestedSchema", "properties")
		if city := shape.Text(fields, "city", "default"); city == "" || shape.Text(q.result, "content", "city") != city {
			continue
		}
		var missing []string
		for name := range shape.Members(fields) {
			if shape.Member(q.result, "content", name) == nil {
				missing = append(missing, name)
			}
		}
		j.expect(missing == nil, "the default of every field", "none for "+strings.Join(missing, ", "), q.asked, q.answered)
	}
}
