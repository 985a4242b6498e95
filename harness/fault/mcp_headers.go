package fault

import (
	"net/http"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var headerFaults = []Fault{
	{
		Name: "method-header-optional", Breaks: "mcp.header.required",
		Summary: "serves a request without Mcp-Method",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if r.Modern() && r.Header.Get(mcp.HeaderMethod) == "" {
				r.Header.Set(mcp.HeaderMethod, r.RPCMethod())
			}
		}),
	},
	{
		Name: "method-header-unchecked", Breaks: "mcp.header.mismatch",
		Summary: "serves a request whose Mcp-Method disagrees with its body",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if r.Header.Get(mcp.HeaderMethod) != "" {
				r.Header.Set(mcp.HeaderMethod, r.RPCMethod())
			}
		}),
	},
	{
		Name: "base64-undecoded", Breaks: "mcp.header.base64",
		Summary: "compares a Base64 Mcp-Name with the body as it stands",
		Wrap: proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
			if strings.HasPrefix(r.Header.Get(mcp.HeaderName), "=?base64?") {
				return proxy.RPCError(r, http.StatusBadRequest, mcp.CodeHeaderMismatch, "Mcp-Name does not match the body")
			}
			return next(r)
		}),
	},
	{
		Name: "param-header-unchecked", Breaks: "mcp.header.param",
		Summary: "runs a tool whose Mcp-Param header is missing or wrong",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if region := r.Body.Text("params", "arguments", "region"); region != "" {
				r.Header.Set(proxy.RegionHeader, mcp.HeaderValue(region))
			}
		}),
	},
	{
		Name: "header-on-array", Breaks: "mcp.header.annotation",
		Summary: "asks for an array argument to be repeated in a header",
		Wrap: proxy.ListTool(proxy.Object{"name": "tag_search", "inputSchema": proxy.Object{"type": "object", "properties": proxy.Object{
			"tags": proxy.Object{"type": "array", "items": proxy.Object{"type": "string"}, "x-mcp-header": "Tags"},
		}}}),
	},
}
