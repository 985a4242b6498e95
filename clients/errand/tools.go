package errand

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"example.com/mcpconform/clients/mcp"
)

type tool struct {
	mcp.Tool
	Meta struct {
		UI struct {
			ResourceURI string `json:"resourceUri"`
		} `json:"ui"`
	} `json:"_meta"`

	headers []mcp.ParamHeader
}

func (s *session) tool(name string) tool {
	if tools := s.tools.Load(); tools != nil {
		return (*tools)[name]
	}
	return tool{}
}

// listTools leaves out tools with an invalid x-mcp-header annotation, where such headers are sent.
func (s *session) listTools(ctx context.Context) ([]string, error) {
	pages, err := s.pages(ctx, "tools/list")
	if err != nil {
		return nil, err
	}
	var names []string
	tools, client := map[string]tool{}, s.current()
	for _, p := range pages {
		for _, t := range p.Tools {
			if client.Revision.Modern() && client.Process == nil {
				if t.headers, err = t.ParamHeaders(); err != nil {
					continue
				}
			}
			names, tools[t.Name] = append(names, t.Name), t
		}
	}
	s.tools.Store(&tools)
	return names, nil
}

// callTool returns an error for a result that has isError, or breaks the tool's outputSchema.
func (s *session) callTool(ctx context.Context, name string, arguments jsontext.Value) (*mcp.ToolResult, error) {
	listed := s.tool(name)
	_, inputErr := compile(listed.InputSchema)
	output, outputErr := compile(listed.OutputSchema)
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, fmt.Errorf("%s has a schema that cannot be used: %w", name, err)
	}
	result, err := s.sendCall(ctx, name, arguments)
	if err != nil {
		return nil, err
	}
	if result.IsError {
		return nil, fmt.Errorf("%s: %s", name, result.Text())
	}
	if err := validate(output, result.StructuredContent); err != nil {
		return nil, fmt.Errorf("the result of %s breaks its outputSchema: %w", name, err)
	}
	if page := listed.Meta.UI.ResourceURI; page != "" && s.host.offers("ui") {
		_, _ = s.read(ctx, page) // The result stands without its interface.
	}
	return result, nil
}

// sendCall lists the tools anew and asks again if the server misses a header.
func (s *session) sendCall(ctx context.Context, name string, arguments jsontext.Value) (*mcp.ToolResult, error) {
	if arguments == nil {
		arguments = jsontext.Value("{}")
	}
	result, params := &mcp.ToolResult{}, mcp.Object{"name": name, "arguments": arguments}
	err := s.fetch(ctx, "tools/call", params, result)
	if !hasCode(err, mcp.CodeHeaderMismatch) {
		return result, err
	}
	s.cache.clear()
	if _, err := s.listTools(ctx); err != nil {
		return nil, err
	}
	return result, s.fetch(ctx, "tools/call", params, result)
}

func hasCode(err error, code int) bool {
	refusal, refused := errors.AsType[*mcp.Error](err)
	return refused && refusal.Code == code
}

// compile returns nil for no schema. Having no loader, it refuses an unknown dialect and any $ref
// to another document.
func compile(schema jsontext.Value) (*jsonschema.Schema, error) {
	if schema == nil {
		return nil, nil
	}
	const location = "urn:errand:schema"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

func validate(schema *jsonschema.Schema, content jsontext.Value) error {
	switch {
	case schema == nil:
		return nil
	case content == nil:
		return errors.New("it has no structuredContent")
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(content))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}
