package shape_test

import (
	"fmt"
	"iter"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

// Each message is written out in full from the schema and then spoilt in one place at a time.
func TestMessagesAreJudgedAsAJSONSchemaValidatorJudgesThem(t *testing.T) {
	for _, revision := range mcp.Revisions() {
		t.Run(string(revision), func(t *testing.T) {
			g := NewWithT(t)
			source, err := os.ReadFile("schemas/" + string(revision) + ".json")
			g.Expect(err).NotTo(HaveOccurred())
			document := toolschema.Object(source)
			o := schemas{compiler: jsonschema.NewCompiler(), revision: revision}
			o.definitions, _ = document["$defs"].(mcp.Object)
			g.Expect(o.compiler.AddResource("mcp.json", document)).To(Succeed())
			refused := 0
			for name, definition := range o.definitions {
				members, _ := definition.(mcp.Object)
				isMessage := strings.HasSuffix(name, "Result") || strings.HasSuffix(name, "Request") || strings.HasSuffix(name, "Notification")
				if isMessage && members["anyOf"] == nil {
					refused += o.compare(g, name)
				}
			}
			g.Expect(refused).To(BeNumerically(">", 1000))
		})
	}
}

type schemas struct {
	compiler    *jsonschema.Compiler
	revision    mcp.Revision
	definitions mcp.Object
}

// compare returns how many of the changed values are illegal.
func (o schemas) compare(g Gomega, name string) (refused int) {
	schema, err := o.compiler.Compile("mcp.json#/$defs/" + name)
	g.Expect(err).NotTo(HaveOccurred())
	disagreements, tried := map[string]bool{}, map[string]bool{}
	for choice := range 8 {
		whole := o.example(o.definitions[name], choice)
		g.Expect(schema.Validate(whole)).To(Succeed())
		g.Expect(shape.Definition(o.revision, name, name, encode(whole))).To(BeEmpty())
		for change, value := range changes(whole) {
			// Later choices differ only in their unions, where they bring new paths.
			if tried[change] {
				continue
			}
			tried[change] = true
			legal, faults := schema.Validate(value) == nil, shape.Definition(o.revision, name, name, encode(value))
			if !legal {
				refused++
			}
			if legal != (faults == nil) {
				disagreements[fmt.Sprint(name, change, ": legal is ", legal, ", but the faults are ", faults)] = true
			}
		}
	}
	g.Expect(slices.Sorted(maps.Keys(disagreements))).To(BeEmpty())
	return refused
}

func encode(value any) jsontext.Value {
	raw, _ := json.Marshal(value)
	return raw
}

// example fills in every member. Among alternatives it takes the one that choice counts to.
func (o schemas) example(node any, choice int) any {
	schema, _ := node.(mcp.Object)
	if reference, ok := schema["$ref"].(string); ok {
		return o.example(o.definitions[path.Base(reference)], choice)
	}
	if options, ok := schema["anyOf"].([]any); ok {
		return o.example(options[choice%len(options)], choice)
	}
	if parts, ok := schema["allOf"].([]any); ok {
		whole := mcp.Object{}
		for _, part := range parts {
			members, _ := o.example(part, choice).(mcp.Object)
			maps.Copy(whole, members)
		}
		return whole
	}
	if constant, ok := schema["const"]; ok {
		return constant
	}
	if options, ok := schema["enum"].([]any); ok {
		return options[choice%len(options)]
	}
	kind := schema["type"]
	if kinds, ok := kind.([]any); ok {
		kind = kinds[choice%len(kinds)]
	}
	switch kind {
	case "null":
		return nil
	case "object":
		object := mcp.Object{}
		properties, _ := schema["properties"].(mcp.Object)
		for name, property := range properties {
			object[name] = o.example(property, choice)
		}
		if other, _ := schema["additionalProperties"].(mcp.Object); len(other) > 0 {
			object["other"] = o.example(other, choice)
		}
		return object
	case "array":
		return []any{o.example(schema["items"], choice)}
	case "integer", "number":
		return 1.0
	case "boolean":
		return true
	}
	return "text"
}

// changes yields each copy of the value that has one part replaced, removed or added.
func changes(value any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, other := range []any{nil, "other", -1.0, 0.5, 2.0, false, []any{}, mcp.Object{}} {
			yield(fmt.Sprintf(" = %#v", other), other)
		}
		switch value := value.(type) {
		case []any:
			for change, item := range changes(value[0]) {
				yield("[0]"+change, []any{item})
			}
		case mcp.Object:
			with := func(name string, member any) mcp.Object {
				changed := maps.Clone(value)
				changed[name] = member
				return changed
			}
			yield(" with an unknown member", with("unknown", mcp.Object{}))
			for name, member := range value {
				without := maps.Clone(value)
				delete(without, name)
				yield(" without "+name, without)
				for change, changed := range changes(member) {
					yield("."+name+change, with(name, changed))
				}
			}
		}
	}
}
