package toolschema

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// maxValues bounds what is made up for one call, since schemas may be recursive.
const maxValues = 200

// Object decodes a schema or arguments. It gives nil for anything but an object.
func Object(raw jsontext.Value) mcp.Object {
	var object mcp.Object
	_ = wire.Decode(raw, &object)
	return object
}

// Arguments makes up the required arguments of a tool, and those that go into
// headers. They are a guess: the tool may refuse them.
func Arguments(schema jsontext.Value) mcp.Object {
	maker := maker{root: Object(schema)}
	if arguments, ok := maker.value(maker.root).(mcp.Object); ok {
		return arguments
	}
	return mcp.Object{}
}

type maker struct {
	root mcp.Object
	made int
}

func (m *maker) value(node any) any {
	schema, _ := node.(mcp.Object)
	if m.made++; m.made > maxValues {
		return nil
	}
	for _, keyword := range []string{"const", "default"} {
		if schema[keyword] != nil {
			return schema[keyword]
		}
	}
	for _, keyword := range []string{"enum", "examples"} {
		if choices, _ := schema[keyword].([]any); len(choices) > 0 {
			return choices[0]
		}
	}
	if reference, ok := schema["$ref"].(string); ok {
		return m.value(m.resolve(reference))
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		if choices, _ := schema[keyword].([]any); len(choices) > 0 && (schema["type"] == nil || isConstant(choices[0])) {
			return m.value(choices[0])
		}
	}
	return m.typed(schema)
}

func isConstant(node any) bool {
	schema, _ := node.(mcp.Object)
	return schema["const"] != nil
}

func (m *maker) resolve(reference string) any {
	var node any = m.root
	for step := range jsontext.Pointer(strings.TrimPrefix(reference, "#")).Tokens() {
		parent, _ := node.(mcp.Object)
		node = parent[step]
	}
	return node
}

func (m *maker) typed(schema mcp.Object) any {
	schemaType := schema["type"]
	if union, _ := schemaType.([]any); len(union) > 0 {
		schemaType = union[max(0, slices.IndexFunc(union, func(member any) bool { return member != "null" }))]
	}
	switch schemaType {
	case "object":
		return m.object(schema)
	case "array":
		items := make([]any, int(max(0, min(bound(schema, "minItems", 0), 10))))
		for i := range items {
			items[i] = m.value(schema["items"])
		}
		return items
	case "integer", "number":
		lowest := max(1, math.Ceil(bound(schema, "minimum", 1)), math.Floor(bound(schema, "exclusiveMinimum", 0))+1)
		return min(lowest, bound(schema, "maximum", lowest))
	case "boolean":
		return false
	}
	return text(schema)
}

func (m *maker) object(schema mcp.Object) mcp.Object {
	object := mcp.Object{}
	required, _ := schema["required"].([]any)
	properties, _ := schema["properties"].(mcp.Object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, _ := properties[name].(mcp.Object)
		switch {
		case isWait(name, property):
			object[name] = shortWait
		case property["x-mcp-header"] != nil || slices.Contains(required, any(name)):
			object[name] = m.value(property)
		}
	}
	return object
}

// shortWait, in seconds, keeps a tool that waits as long as it is told from holding up a run.
const shortWait = 0.25

// isWait reports whether an argument says how long to wait, and may be shortWait.
func isWait(name string, property mcp.Object) bool {
	if !slices.Contains([]string{"duration", "delay", "seconds", "sleep"}, strings.ToLower(name)) || property["type"] != "number" {
		return false
	}
	encoded, err := json.Marshal(property)
	return err == nil && Validate(encoded, fmt.Append(nil, shortWait)) == nil
}

func bound(schema mcp.Object, keyword string, otherwise float64) float64 {
	if limit, ok := schema[keyword].(float64); ok {
		return limit
	}
	return otherwise
}

// text uses the reserved domain .invalid, so that a tool which fetches or mails reaches nobody.
func text(schema mcp.Object) string {
	switch schema["format"] {
	case "date":
		return "2026-01-01"
	case "date-time":
		return "2026-01-01T00:00:00Z"
	case "email":
		return "test@mcpconform.invalid"
	case "uri", "url":
		return "https://mcpconform.invalid/"
	case "uuid":
		return "00000000-0000-4000-8000-000000000000"
	}
	length := min(max(4, bound(schema, "minLength", 0)), bound(schema, "maxLength", 100), 100)
	return strings.Repeat("test", 25)[:int(max(0, length))]
}

// Spoilt is arguments that the schema is known to refuse.
type Spoilt struct {
	// How says what is wrong with them.
	How       string
	Arguments mcp.Object
}

// Spoil changes one argument at a time: one gets a type that nothing coerces, one required is left out.
func Spoil(schema jsontext.Value, arguments mcp.Object) []Spoilt {
	properties, _ := Object(schema)["properties"].(mcp.Object)
	var mistyped, missing []Spoilt
	for _, name := range slices.Sorted(maps.Keys(properties))[:min(len(properties), 10)] {
		changed := maps.Clone(arguments)
		changed[name] = mcp.Object{"mcpconform": true}
		if property, _ := properties[name].(mcp.Object); mistyped == nil && property["type"] != "object" && refuses(schema, changed) {
			mistyped = []Spoilt{{"an object as " + name, changed}}
		}
		changed = maps.Clone(arguments)
		delete(changed, name)
		// A server may fill in a default, even where it also calls the argument required.
		if property, _ := properties[name].(mcp.Object); missing == nil && len(changed) < len(arguments) && property["default"] == nil && refuses(schema, changed) {
			missing = []Spoilt{{"no " + name, changed}}
		}
	}
	return append(mistyped, missing...)
}

func refuses(schema jsontext.Value, arguments mcp.Object) bool {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return false
	}
	err = Validate(schema, encoded)
	return err != nil && !errors.Is(err, ErrUndecided)
}
