package contract

import (
	"cmp"
	"slices"
	"strings"
)

// field is the schema of one field in a form.
type field struct {
	Type, Format, Const string
	Default             any
	Minimum, Maximum    *float64
	MinLength, MinItems int
	Items               *field
	Enum                []string
	OneOf, AnyOf        []field
}

var formats = map[string]string{
	"email": "someone@example.com", "uri": "https://example.com/", "date": "2026-01-01", "date-time": "2026-01-01T00:00:00Z",
}

// Fill returns what a person enters in a form with this schema. They leave its defaults as they are.
func Fill(schema any) (Object, error) {
	var form struct{ Properties map[string]field }
	err := convert(schema, &form)
	content := Object{}
	for name, field := range form.Properties {
		content[name] = field.value()
	}
	return content, err
}

func (f field) value() any {
	switch choices := f.choices(); {
	case f.Default != nil:
		return f.Default
	case f.Items != nil:
		choices = f.Items.choices()
		return choices[:min(len(choices), max(f.MinItems, 1))]
	case len(choices) > 0:
		return choices[0]
	case f.Type == "boolean":
		return true
	case f.Type != "string":
		return *cmp.Or(f.Minimum, f.Maximum, new(float64))
	}
	return cmp.Or(formats[f.Format], strings.Repeat("x", max(f.MinLength, 1)))
}

func (f field) choices() []string {
	choices := slices.Clone(f.Enum)
	for _, titled := range slices.Concat(f.OneOf, f.AnyOf) {
		choices = append(choices, titled.Const)
	}
	return choices
}
