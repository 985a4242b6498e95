package fault

import (
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var toolFaults = []Fault{
	{
		Name: "tools-undeclared", Breaks: "mcp.tools.capability",
		Summary: "offers tools without declaring the capability",
		Wrap:    proxy.Results(proxy.Drop("capabilities", "tools"), "initialize", "server/discover"),
	},
	{
		Name: "schema-without-type", Breaks: "mcp.tools.input-schema",
		Summary: "leaves the root type out of input schemas",
		Wrap:    proxy.EachTool(proxy.Drop("inputSchema", "type")),
	},
	{
		Name: "tool-name-with-space", Breaks: "mcp.tools.names",
		Summary: "lists a tool whose name holds a space",
		Wrap:    proxy.ListTool(proxy.Object{"name": "send mail", "inputSchema": proxy.Object{"type": "object"}}),
	},
	{
		Name: "cursor-ignored", Breaks: "mcp.tools.bad-cursor",
		Summary: "answers a cursor it never issued with the first page",
		Wrap:    proxy.Before(proxy.MCPPath, func(r *Request) { r.Body = r.Body.Without("params", "cursor") }),
	},
	{
		Name: "unknown-tool-as-result", Breaks: "mcp.tools.unknown",
		Summary: "reports an unknown tool as a tool's own failure",
		Wrap: proxy.OnError(mcp.CodeInvalidParams, func(r *Request, answer *Response) {
			if r.RPCMethod() == "tools/call" && answer.Status == http.StatusOK {
				*answer = *proxy.RPCResult(r, proxy.Object{"content": proxy.TextContent("no such tool"), "isError": true})
			}
		}),
	},
	{
		Name: "bad-input-succeeds", Breaks: "mcp.tools.bad-input",
		Summary: "reports success for invalid arguments",
		Wrap:    proxy.Results(proxy.Drop("isError"), "tools/call"),
	},
	{
		Name: "output-off-schema", Breaks: "mcp.tools.output-schema",
		Summary: "declares output schemas that its results do not fit",
		Wrap:    proxy.EachTool(proxy.Set(proxy.Object{"type": "object", "required": []string{"receipt"}}, "outputSchema")),
	},
	{
		Name: "text-differs", Breaks: "mcp.tools.text-copy",
		Summary: "does not repeat structured content as text",
		Wrap:    proxy.Results(proxy.Set(proxy.TextContent("Done."), "content"), "tools/call"),
	},
}
