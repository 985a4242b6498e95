package fault

import (
	"net/http"
	"strings"
)

var compatToolFaults = []Fault{
	{
		Name: "every-tool-breaks", Breaks: "compat.tools.working",
		Summary: "answers every tool call with an internal error",
		Wrap: after(mcpPath, func(r *Request, answer *Response) {
			if r.rpcMethod() == "tools/call" {
				*answer = *rpcError(r, http.StatusOK, codeInternal, "the database is not configured")
			}
		}),
	},
	{
		Name: "required-null", Breaks: "compat.tools.schema",
		Summary: `lists a tool with "required":null`,
		Wrap:    listTool(object{"name": "status", "inputSchema": object{"type": "object", "required": nil}}),
	},
	{
		Name: "nullable-number", Breaks: "compat.tools.unions",
		Summary: "lists a tool whose argument is a number or null",
		Wrap: listTool(object{"name": "status", "inputSchema": object{
			"type": "object", "properties": object{"limit": object{"type": []string{"integer", "null"}}},
		}}),
	},
	{
		Name: "tool-name-with-dot", Breaks: "compat.tools.names",
		Summary: "lists a tool whose name holds a dot",
		Wrap:    listTool(object{"name": "mail.send", "inputSchema": object{"type": "object"}}),
	},
	{
		Name: "hint-left-out", Breaks: "compat.tools.annotations",
		Summary: "does not say whether its tools reach the outside world",
		Wrap:    eachTool(drop("annotations", "openWorldHint")),
	},
	{
		Name: "tools-untitled", Breaks: "compat.tools.annotations",
		Summary: "gives its tools no titles",
		Wrap:    eachTool(func(tool Body) Body { return tool.without("title").without("annotations", "title") }),
	},
	{
		Name: "long-description", Breaks: "compat.tools.description",
		Summary: "describes a tool in 5,000 characters",
		Wrap:    listTool(object{"name": "status", "description": strings.Repeat("word ", 1000), "inputSchema": object{"type": "object"}}),
	},
	{
		Name: "null-cursor", Breaks: "compat.tools.count",
		Summary: `ends its list of tools with "nextCursor":null`,
		Wrap:    results(set(nil, "nextCursor"), "tools/list"),
	},
	{
		Name: "error-off-schema", Breaks: "compat.tools.error-schema",
		Summary: "sends structured content with isError that does not fit the output schema",
		Wrap: results(func(result Body) Body {
			if !result.has("isError") {
				return result
			}
			return result.with("failed", "structuredContent")
		}, "tools/call"),
	},
}
