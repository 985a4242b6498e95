package protocol

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

// What real clients put up with.
const (
	longestName        = 40
	longestDescription = 4096
	mostTools          = 128
)

var (
	portableName     = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	portableProperty = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)
)

func toolCompatibility(s *suite) {
	s.each("compat.tools.working", "has a tool that works", workingTools)
	s.once("compat.tools.count", "lists its tools so that every client sees them all", toolCount)
	s.once("compat.tools.annotations", "gives each tool a title and explicit hints", toolAnnotations)
	s.once("compat.tools.error-schema", "keeps failed results within the output schema", errorSchema)

	s.once("compat.tools.schema", "uses schemas that every client takes", func(p *probe) {
		p.everyTool("plain object schemas", schemaQuirks)
	})

	s.once("compat.tools.unions", "gives each argument one type", func(p *probe) {
		p.everyTool("no number, boolean, array or object in a union of types", unions)
	})

	s.once("compat.tools.names", "has tool names that no client rewrites", func(p *probe) {
		p.everyTool("up to 40 letters, digits, underscores and hyphens", func(tool mcp.Tool) []string {
			switch {
			case len(tool.Name) > longestName:
				return []string{fmt.Sprintf("%d characters; with the server's name in front, Cursor cuts at 60 and Gemini CLI at 63", len(tool.Name))}
			case !portableName.MatchString(tool.Name):
				return []string{"characters that at least one of Claude Code, Codex and Gemini CLI rewrites"}
			}
			return nil
		})
	})

	s.once("compat.tools.description", "has descriptions that no client cuts", func(p *probe) {
		p.everyTool("descriptions of up to 4,096 characters", func(tool mcp.Tool) []string {
			if length := utf8.RuneCountInString(tool.Description); length > longestDescription {
				return []string{fmt.Sprintf("%d characters, which Claude Code cuts", length)}
			}
			return nil
		})
	})
}

func schemaQuirks(tool mcp.Tool) []string {
	root := toolschema.Object(tool.InputSchema)
	var quirks []string
	if root["type"] != "object" {
		quirks = append(quirks, `no "type":"object" at the root: Claude Code drops every tool`)
	} else if root["anyOf"] != nil {
		quirks = append(quirks, "anyOf at the root: Claude Code removes it")
	}
	if required, present := root["required"]; present && required == nil {
		quirks = append(quirks, `"required":null: Gemini CLI and the TypeScript SDK lose every tool`)
	}
	properties, _ := root["properties"].(mcp.Object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if _, isBoolean := properties[name].(bool); isBoolean {
			quirks = append(quirks, "#/properties/"+name+" is a boolean schema: Gemini CLI and the TypeScript SDK lose every tool")
		}
		if !portableProperty.MatchString(name) {
			quirks = append(quirks, fmt.Sprintf("the property name %q: Claude Code drops the tool", name))
		}
	}
	for node := range mcp.Subschemas(root) {
		if slices.Contains(typesOf(node.Schema), "array") && node.Schema["items"] == nil {
			quirks = append(quirks, node.Pointer+" is an array without items: Gemini refuses it")
		}
	}
	return quirks
}

func typesOf(schema mcp.Object) []any {
	if union, isUnion := schema["type"].([]any); isUnion {
		return union
	}
	return []any{schema["type"]}
}

// unions leaves out those that admit a string, where a value sent as one does no harm.
func unions(tool mcp.Tool) []string {
	var found []string
	for node := range mcp.Subschemas(toolschema.Object(tool.InputSchema)) {
		types := typesOf(node.Schema)
		if choices, _ := node.Schema["anyOf"].([]any); node.Schema["type"] == nil {
			types = nil
			for _, choice := range choices {
				schema, _ := choice.(mcp.Object)
				types = append(types, typesOf(schema)...)
			}
		}
		if len(node.Path) == 1 && len(types) > 1 && slices.Contains(types, "null") && !slices.Contains(types, "string") {
			found = append(found, node.Pointer+" is a nullable union")
		}
	}
	return found
}

func toolCount(p *probe) {
	tools, pages := p.tools(), p.listed().pages
	last := pages[len(pages)-1]
	var quirks []string
	if shape.Member(last.Result, "nextCursor").Kind() == 'n' {
		quirks = append(quirks, `"nextCursor":null: Gemini CLI, Inspector and the TypeScript SDK lose every tool`)
	}
	if onFirst := len(toolsOn(pages[:1])); onFirst < len(tools) {
		quirks = append(quirks, fmt.Sprintf("%d pages: Gemini CLI sees only the first %d of %d tools", len(pages), onFirst, len(tools)))
	}
	if len(tools) > mostTools {
		quirks = append(quirks, fmt.Sprintf("%d tools: VS Code has allowed only %d", len(tools), mostTools))
	}
	if quirks != nil {
		p.broken(last, "up to 128 tools on one page", quirks...)
	}
}

func errorSchema(p *probe) {
	failures := slices.Clone(p.calls())
	described := func(c call) bool { return hasOutputSchema(c.tool) }
	if control, found := p.firstCall(func(c call) bool { return described(c) && spoilable(c) }); found {
		spoilt := toolschema.Spoil(control.tool.InputSchema, control.arguments)[0]
		failures = append(failures, harness.Must(p.call(control.tool, spoilt.Arguments)))
	}
	failures = slices.DeleteFunc(failures, func(c call) bool { return !described(c) || !c.result.IsError })
	if len(failures) == 0 {
		if !slices.ContainsFunc(p.tools(), func(tool listedTool) bool { return hasOutputSchema(tool.Tool) }) {
			harness.Skipf("the server has no tool with an output schema")
		}
		harness.Untested("name one with --tool", "no tool with an output schema returned isError")
	}
	for _, c := range failures {
		if c.result.StructuredContent == nil {
			continue
		}
		switch err := toolschema.Validate(c.tool.OutputSchema, c.result.StructuredContent); {
		case errors.Is(err, toolschema.ErrUndecided):
			harness.Untested("", "the result of %s %v", c.tool.Name, err)
		case err != nil:
			p.broken(c.reply, "structuredContent that fits the outputSchema of "+c.tool.Name+", or none", err.Error())
		}
	}
}
