package fault

import (
	"net/http"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
)

var compatToolFaults = []Fault{
	{
		Name: "every-tool-breaks", Breaks: "compat.tools.working",
		Summary: "answers every tool call with an internal error",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if r.RPCMethod() == "tools/call" {
				*answer = *proxy.RPCError(r, http.StatusOK, codeInternal, "the database is not configured")
			}
		}),
	},
	{
		Name: "required-null", Breaks: "compat.tools.schema",
		Summary: `lists a tool with "required":null`,
		Wrap:    proxy.ListTool(proxy.Object{"name": "status", "inputSchema": proxy.Object{"type": "object", "required": nil}}),
	},
	{
		Name: "nullable-number", Breaks: "compat.tools.unions",
		Summary: "lists a tool whose argument is a number or null",
		Wrap: proxy.ListTool(proxy.Object{"name": "status", "inputSchema": proxy.Object{
			"type": "object", "properties": proxy.Object{"limit": proxy.Object{"type": []string{"integer", "null"}}},
		}}),
	},
	{
		Name: "tool-name-with-dot", Breaks: "compat.tools.names",
		Summary: "lists a tool whose name holds a dot",
		Wrap:    proxy.ListTool(proxy.Object{"name": "mail.send", "inputSchema": proxy.Object{"type": "object"}}),
	},
	{
		Name: "hint-left-out", Breaks: "compat.tools.annotations",
		Summary: "does not say whether its tools reach the outside world",
		Wrap:    proxy.EachTool(proxy.Drop("annotations", "openWorldHint")),
	},
	{
		Name: "tools-untitled", Breaks: "compat.tools.annotations",
		Summary: "gives its tools no titles",
		Wrap:    proxy.EachTool(func(tool Body) Body { return tool.Without("title").Without("annotations", "title") }),
	},
	{
		Name: "long-description", Breaks: "compat.tools.description",
		Summary: "describes a tool in 5,000 characters",
		Wrap:    proxy.ListTool(proxy.Object{"name": "status", "description": strings.Repeat("word ", 1000), "inputSchema": proxy.Object{"type": "object"}}),
	},
	{
		Name: "null-cursor", Breaks: "compat.tools.count",
		Summary: `ends its list of tools with "nextCursor":null`,
		Wrap:    proxy.Results(proxy.Set(nil, "nextCursor"), "tools/list"),
	},
	{
		Name: "error-off-schema", Breaks: "compat.tools.error-schema",
		Summary: "sends structured content with isError that does not fit the output schema",
		Wrap: proxy.Results(func(result Body) Body {
			if !result.Has("isError") {
				return result
			}
			return result.With("failed", "structuredContent")
		}, "tools/call"),
	},
}
