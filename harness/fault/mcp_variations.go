package fault

import (
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var mcpVariations = []Fault{
	{
		Name:    "sse-answers",
		Summary: "answers in an event stream, after a comment and an empty event",
		Wrap:    proxy.Streamed(),
	},
	{
		Name:    "no-sessions",
		Summary: "issues no session ids",
		Wrap:    proxy.NoSessions,
	},
	{
		Name:    "extra-fields",
		Summary: "adds fields that no standard knows to results, tools, metadata and tokens",
		Wrap:    proxy.ExtraFields,
	},
	{
		Name:    "three-tools-a-page",
		Summary: "lists three tools a page, with cursors that hold punctuation",
		Wrap:    proxy.ThreeToolsAPage,
	},
	{
		Name:    "output-schemas",
		Summary: "declares an output schema for each tool",
		Wrap:    proxy.EachTool(proxy.Set(proxy.Object{"type": "object"}, "outputSchema")),
	},
	{
		Name:    "throttled",
		Summary: "answers every fifth request with 429 and Retry-After: 1",
		Wrap:    proxy.Throttle,
	},
	{
		Name:    "header-parameter",
		Summary: "has a tool whose argument must be repeated in an Mcp-Param header",
		Wrap:    proxy.HeaderParameter,
	},
	{
		Name:    "needs-elicitation",
		Summary: "has a tool that needs the elicitation capability",
		Wrap:    proxy.AddTool("ask_user", proxy.Object{}, askUser),
	},
	{
		Name:    "two-round-tool",
		Summary: "has a tool that must be called again with its requestState",
		Wrap:    proxy.TwoRoundTool,
	},
}

func askUser(r *Request) *Response {
	if !r.Modern() || r.Body.Has("params", "_meta", mcp.MetaCapabilities, "elicitation") {
		return proxy.RPCResult(r, proxy.Object{"content": proxy.TextContent("There is nothing to ask.")})
	}
	refusal := proxy.RPCError(r, http.StatusBadRequest, mcp.CodeMissingCapability, "this tool needs elicitation")
	refusal.Body = refusal.Body.With(proxy.Object{"elicitation": proxy.Object{}}, "error", "data", "requiredCapabilities")
	return refusal
}
