package proxy

import (
	"maps"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
)

// TextContent is the content of a result with one text.
func TextContent(text string) []Object { return []Object{{"type": "text", "text": text}} }

// EachTool changes every tool in a list.
func EachTool(edit func(tool Body) Body) Wrapper {
	return Results(func(result Body) Body {
		tools := result.Items("tools")
		for i, tool := range tools {
			tools[i] = edit(tool)
		}
		return result.With(tools, "tools")
	}, "tools/list")
}

// ListTool adds a tool to the last page of the list.
func ListTool(tool Object) Wrapper {
	return Results(func(result Body) Body {
		if result.Has("nextCursor") {
			return result
		}
		return result.With(append(result.Items("tools"), Encode(tool)), "tools")
	}, "tools/list")
}

// AddTool offers a read-only tool that call answers. The server still sees each call first, and
// its refusals stand, but for not knowing the tool.
func AddTool(name string, properties Object, call func(r *Request) *Response) Wrapper {
	return Join(
		ListTool(Object{
			"name": name, "description": "A tool of the proxy.", "annotations": Object{"readOnlyHint": true},
			"inputSchema": Object{"type": "object", "properties": properties, "required": slices.Sorted(maps.Keys(properties))},
		}),
		OnError(mcp.CodeInvalidParams, func(r *Request, answer *Response) {
			if strings.Contains(answer.Body.Text("error", "message"), name) {
				*answer = *call(r)
			}
		}),
	)
}
