package testserver

import (
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Tool is a tool and what it does.
type Tool struct {
	Name, Description string
	// Input and Output are its schemas. A nil Input takes no arguments.
	Input, Output Object
	ReadOnly      bool
	// Task is "optional" or "required" for a tool that can run as a task.
	Task string
	// Extra holds further members of its entry in the list.
	Extra Object
	// Run gets arguments that fit Input. An error other than *Error becomes a result with isError.
	Run Handler
}

// Schema returns the schema of an object with these properties.
func Schema(properties Object, required ...string) Object {
	schema := Object{"type": "object", "properties": properties}
	if required != nil {
		schema["required"] = required
	}
	return schema
}

// TextBlock returns a content block.
func TextBlock(text string) Object { return Object{"type": "text", "text": text} }

// Content returns a tool's result with these blocks.
func Content(blocks ...Object) Object { return Object{"content": blocks} }

// Textf returns a tool's result with one text block.
func Textf(format string, args ...any) Object {
	return Content(TextBlock(fmt.Sprintf(format, args...)))
}

// Structured returns a tool's result with structured content, repeated as text.
func Structured(value any) Object {
	return Object{"content": []Object{TextBlock(Encode(value))}, "structuredContent": value}
}

func listTools(c *Call) (Object, error) {
	return page(c, "tools", c.Server.config.ToolPageSize, c.Server.Catalogue().Tools, func(tool Tool) Object {
		members := Object{
			"name": tool.Name, "description": tool.Description,
			"inputSchema": Schema(Object{}),
			"annotations": Object{"title": tool.Name, "readOnlyHint": tool.ReadOnly, "destructiveHint": false, "openWorldHint": false},
		}
		if tool.Input != nil {
			members["inputSchema"] = tool.Input
		}
		if tool.Output != nil && c.Revision >= Rev20250618 {
			members["outputSchema"] = tool.Output
		}
		if tool.Task != "" && !c.modern && c.hasTasks() {
			members["execution"] = Object{"taskSupport": tool.Task}
		}
		return entry(members, tool.Extra)
	})
}

func callTool(c *Call) (Object, error) {
	tool := c.Server.Catalogue().Tool(c.Params.Text("name"))
	switch {
	case tool == nil:
		return nil, Errorf(InvalidParams, "there is no tool %q", c.Params.Text("name"))
	case c.Params.Has("arguments") && c.Arguments() == nil:
		return nil, Errorf(InvalidParams, "arguments must be an object")
	}
	asTask, err := c.runsAsTask(tool)
	switch {
	case err != nil:
		return nil, err
	case asTask:
		return startTask(c, tool.call), nil
	}
	return tool.call(c)
}

func (t *Tool) call(c *Call) (Object, error) {
	var result Object
	err := fits(t.Input, c.Arguments())
	if err == nil {
		result, err = t.Run(c)
	}
	_, isProtocolError := errors.AsType[*Error](err)
	_, needsInput := errors.AsType[*inputRequiredError](err)
	if err != nil && !isProtocolError && !needsInput {
		return Object{"content": []Object{TextBlock(err.Error())}, "isError": true}, nil
	}
	return result, err
}

// fits validates an object. A schema that does not compile, as a fault's may not, admits anything.
func fits(schema, value Object) error {
	if schema == nil {
		return nil
	}
	if value == nil {
		value = Object{}
	}
	const name = "urn:testserver:schema"
	document, _ := jsonschema.UnmarshalJSON(strings.NewReader(Encode(schema)))
	instance, _ := jsonschema.UnmarshalJSON(strings.NewReader(Encode(value)))
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, document); err != nil {
		return err
	}
	if compiled, _ := compiler.Compile(name); compiled != nil {
		return compiled.Validate(instance)
	}
	return nil
}
