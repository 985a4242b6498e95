package protocol

import (
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/toolschema"
	"example.com/mcpconform/scenarios/internal/syntax"
)

func toolSchemas(s *suite) {
	s.each("mcp.tools.output-valid", "gives its tools valid output schemas", func(p *probe) {
		p.needsOutputSchemas()
		p.everySchema("a valid outputSchema", p.checkOutputSchema)
	})

	s.each("mcp.tools.remote-ref", "keeps its schemas free of references to the network", func(p *probe) {
		p.everyTool("schemas that need nothing from the network", func(tool mcp.Tool) []string {
			return append(prefixed("inputSchema", remoteRefs(tool.InputSchema)), prefixed("outputSchema", remoteRefs(tool.OutputSchema))...)
		})
	})

	s.once("compat.tools.compile", "has output schemas that clients can compile", func(p *probe) {
		p.needsOutputSchemas()
		p.everyTool("output schemas that the TypeScript SDK can compile; at one that it cannot, version 1 loses every tool", p.uncompilable)
	})
}

func (p *probe) needsOutputSchemas() {
	if !slices.ContainsFunc(p.tools(), func(tool listedTool) bool { return tool.OutputSchema != nil }) {
		harness.Skipf("no tool has an output schema")
	}
}

func (p *probe) checkOutputSchema(tool mcp.Tool) error {
	if tool.OutputSchema == nil {
		return nil
	}
	if tool.OutputSchema.Kind() != '{' {
		return errors.New("it is not an object")
	}
	if !p.revision.Modern() {
		root := toolschema.Object(tool.OutputSchema)
		if root["type"] != "object" {
			return errors.New(`its root has no "type":"object"`)
		}
		properties, _ := root["properties"].(mcp.Object)
		for _, property := range properties {
			if _, isObject := property.(mcp.Object); !isObject {
				return errors.New("the schema of a property is not an object")
			}
		}
	}
	return toolschema.Check(tool.OutputSchema)
}

var inDefinitions = regexp.MustCompile(`/(\$defs|definitions)/`)

// usedSchemas returns the subschemas that a validator compiles: a definition counts only if something refers to it.
func usedSchemas(root mcp.Object) []mcp.Subschema {
	var used []mcp.Subschema
	followed := map[string]bool{"#": true}
	for pending := []string{"#"}; len(pending) > 0 && len(used) < keptEntries; pending = pending[1:] {
		for node := range mcp.Subschemas(pointedAt(root, pending[0])) {
			if inDefinitions.MatchString(node.Pointer) {
				continue
			}
			node.Pointer = pending[0] + strings.TrimPrefix(node.Pointer, "#")
			used = append(used, node)
			if ref, _ := node.Schema["$ref"].(string); strings.HasPrefix(ref, "#/") && !followed[ref] {
				pending, followed[ref] = append(pending, ref), true
			}
		}
	}
	return used
}

func pointedAt(schema mcp.Object, ref string) mcp.Object {
	pointer, _ := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	for name := range jsontext.Pointer(pointer).Tokens() {
		schema, _ = schema[name].(mcp.Object)
	}
	return schema
}

// danglingRef returns the $ref of a node if it names an anchor or a document that the schema lacks. It gives up on a schema
// with an $id below its root, and passes over the meta-schemas, which validators have built in.
func danglingRef(root mcp.Object, node mcp.Subschema) string {
	ref, _ := node.Schema["$ref"].(string)
	document, fragment, _ := strings.Cut(ref, "#")
	anchored := fragment != "" && !strings.HasPrefix(fragment, "/")
	if (document == "" && !anchored) || strings.Contains(document, "://json-schema.org/") {
		return ""
	}
	for other := range mcp.Subschemas(root) {
		id, _ := other.Schema["$id"].(string)
		switch {
		case id != "" && (other.Pointer != "#" || (document != "" && strings.HasSuffix(strings.TrimSuffix(id, "#"), document))):
			return ""
		case document == "" && (other.Schema["$anchor"] == fragment || other.Schema["$dynamicAnchor"] == fragment):
			return ""
		}
	}
	return ref
}

func remoteRefs(schema jsontext.Value) []string {
	root := toolschema.Object(schema)
	var refs []string
	for _, node := range usedSchemas(root) {
		if ref, _ := node.Schema["$ref"].(string); onTheWeb(ref) && len(refs) < sampleSize && danglingRef(root, node) != "" {
			refs = append(refs, node.Pointer+" refers to "+quoted(ref))
		}
	}
	return refs
}

// uncompilable returns what makes Ajv throw, as the TypeScript SDK sets it up, unless a rule of the standard reports it.
func (p *probe) uncompilable(tool mcp.Tool) []string {
	root := toolschema.Object(tool.OutputSchema)
	err := toolschema.Check(tool.OutputSchema)
	if root != nil && err != nil && !errors.Is(err, toolschema.ErrUndecided) && p.revision >= mcp.Rev20251125 {
		return nil
	}
	var faults []string
	for _, node := range usedSchemas(root) {
		problem := ajvProblem(node.Schema)
		ref, _ := node.Schema["$ref"].(string)
		switch {
		case onTheWeb(ref) && p.door.Speaks(p.ctx, mcp.Rev20260728):
		case danglingRef(root, node) != "", err != nil && strings.Contains(err.Error(), `"`+ref+`"`) && strings.HasPrefix(ref, "#/"):
			problem = "refers to " + quoted(ref) + ", which is not in the schema"
		}
		if problem != "" {
			if faults = append(faults, node.Pointer+" "+problem); len(faults) == sampleSize {
				break
			}
		}
	}
	return faults
}

func ajvProblem(schema mcp.Object) string {
	_, hasID := schema["id"]
	_, hasNullable := schema["nullable"]
	choices, hasEnum := schema["enum"].([]any)
	switch {
	case hasID:
		return `has the keyword "id", which was replaced by "$id"`
	case hasNullable && schema["type"] == nil:
		return `has "nullable" without "type"`
	case schema["nullable"] == false && slices.Contains(typesOf(schema), "null"):
		return `has "nullable":false and the type null`
	case hasNullable && schema["nullable"] != true && schema["nullable"] != false:
		return `has a "nullable" that is no boolean`
	case schema["type"] != nil && slices.ContainsFunc(typesOf(schema), unknownType):
		return "has a type that JSON Schema lacks"
	case hasEnum && len(choices) == 0:
		return "has an empty enum"
	case schema["exclusiveMinimum"] == true || schema["exclusiveMaximum"] == true || schema["required"] == true:
		return "has a boolean where later drafts of JSON Schema have a number or a list"
	}
	pattern, _ := schema["pattern"].(string)
	byPattern, _ := schema["patternProperties"].(mcp.Object)
	for _, pattern := range append(slices.Sorted(maps.Keys(byPattern)), pattern) {
		if refused := syntax.Pattern(pattern); refused != "" {
			return "has a pattern with " + refused + ", which JavaScript refuses"
		}
	}
	return ""
}

func unknownType(value any) bool {
	name, _ := value.(string)
	return !slices.Contains([]string{"null", "boolean", "object", "array", "number", "integer", "string"}, name)
}
