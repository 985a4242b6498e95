package errand

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// field is the schema of one field in a form.
type field struct {
	Type      string         `json:"type"`
	Default   jsontext.Value `json:"default"`
	Format    string         `json:"format"`
	Minimum   *float64       `json:"minimum"`
	Maximum   *float64       `json:"maximum"`
	MinLength int            `json:"minLength"`
	MinItems  int            `json:"minItems"`
	Items     *field         `json:"items"`
	Const     string         `json:"const"`
	Enum      []string       `json:"enum"`
	OneOf     []field        `json:"oneOf"`
	AnyOf     []field        `json:"anyOf"`
}

var formatted = map[string]string{
	"email": "someone@example.com", "uri": "https://example.com/", "date": "2026-01-01", "date-time": "2026-01-01T00:00:00Z",
}

// elicit leaves the defaults of a form as they are, and fills what else it requires. It loads no URL.
func (h *host) elicit(ctx context.Context, asked mcp.Message) (mcp.Object, *mcp.Error) {
	var params struct {
		Mode   string `json:"mode"`
		Schema struct {
			Properties map[string]field `json:"properties"`
			Required   []string         `json:"required"`
		} `json:"requestedSchema"`
	}
	if err := wire.Decode(asked.Params, &params); err != nil {
		return nil, invalidParams(err.Error())
	}
	mode := cmp.Or(params.Mode, "form")
	if mode != "form" && mode != "url" || !h.offers("elicitation."+mode) {
		return nil, invalidParams("This client does not declare the mode " + mode)
	}
	action := h.decide(ctx)
	if action != accept || mode == "url" {
		return mcp.Object{"action": action}, nil
	}
	content := mcp.Object{}
	for name, f := range params.Schema.Properties {
		if f.Default != nil {
			content[name] = f.Default
		} else if slices.Contains(params.Schema.Required, name) {
			content[name] = f.anyValue()
		}
	}
	return mcp.Object{"action": action, "content": content}, nil
}

func (f field) anyValue() any {
	switch choices := f.choices(); {
	case f.Type == "array" && f.Items != nil:
		choices = f.Items.choices()
		return choices[:min(len(choices), max(f.MinItems, 1))]
	case len(choices) > 0:
		return choices[0]
	case f.Type == "boolean":
		return true
	case f.Type == "number", f.Type == "integer":
		return cmp.Or(f.Minimum, f.Maximum, new(float64))
	}
	return cmp.Or(formatted[f.Format], strings.Repeat("x", min(max(f.MinLength, 1), 1000)))
}

func (f field) choices() []string {
	choices := slices.Clone(f.Enum)
	for _, titled := range slices.Concat(f.OneOf, f.AnyOf) {
		choices = append(choices, titled.Const)
	}
	return choices
}
