package fault

import (
	"net/http"
	"slices"
	"unicode/utf8"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

const codeInternal = -32603

var messageFaults = slices.Concat(rpcFaults, compatFaults, compatToolFaults)

var rpcFaults = []Fault{
	{
		Name: "no-jsonrpc-member", Breaks: "mcp.rpc.envelope",
		Summary: `leaves "jsonrpc" out of its answers`,
		Wrap:    proxy.After(proxy.MCPPath, func(_ *Request, answer *Response) { answer.Body = answer.Body.Without("jsonrpc") }),
	},
	{
		Name: "id-as-string", Breaks: "mcp.rpc.envelope",
		Summary: "echoes a numeric id as a string",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if id := r.Body.Get("id"); id != nil && id.Text() == "" && answer.Body.Has("result") {
				answer.Body = answer.Body.With(string(id), "id")
			}
		}),
	},
	{
		Name: "invented-error-id", Breaks: "mcp.rpc.envelope",
		Summary: `gives the errors of its HTTP layer the id "server-error"`,
		Wrap: proxy.After(proxy.MCPPath, func(_ *Request, answer *Response) {
			if answer.Status == http.StatusBadRequest && answer.Body.Has("error") {
				answer.Body = answer.Body.With("server-error", "id")
			}
		}),
	},
	{
		Name: "reads-latin-1", Breaks: "mcp.rpc.utf8",
		Summary: "decodes requests as Latin-1",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			var decoded []rune
			for _, b := range r.Body {
				decoded = append(decoded, rune(b))
			}
			r.Body = Body(string(decoded))
		}),
	},
	{
		Name: "hangs-up-beyond-ascii", Breaks: "mcp.rpc.utf8",
		Summary: "closes the connection on a request that holds text beyond ASCII",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if utf8.RuneCount(r.Body) < len(r.Body) {
				panic(http.ErrAbortHandler)
			}
		}),
	},
	{
		Name: "numeric-title", Breaks: "mcp.rpc.schema",
		Summary: "gives each tool a number as the title in its annotations",
		Wrap:    proxy.EachTool(proxy.Set(7, "annotations", "title")),
	},
	{
		Name: "notification-answered", Breaks: "mcp.rpc.notification",
		Summary: "answers notifications with an empty result",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if r.RPCMethod() != "" && answer.Status == http.StatusAccepted {
				*answer = *proxy.RPCResult(r, proxy.Object{})
			}
		}),
	},
	{
		Name: "unknown-method-internal", Breaks: "mcp.rpc.unknown-method",
		Summary: "calls an unknown method an internal error",
		Wrap:    proxy.Recode(mcp.CodeMethodNotFound, codeInternal),
	},
	{
		Name: "parse-error-internal", Breaks: "mcp.rpc.malformed",
		Summary: "calls broken JSON an internal error, with status 500",
		Wrap: proxy.OnError(mcp.CodeParse, func(r *Request, answer *Response) {
			*answer = *proxy.RPCError(r, http.StatusInternalServerError, codeInternal, "internal error")
		}),
	},
	{
		Name: "batch-cut-short", Breaks: "mcp.rpc.batch",
		Summary: "answers only the first request of a batch",
		Wrap: proxy.After(proxy.MCPPath, func(_ *Request, answer *Response) {
			if batch := answer.Body.Items(); len(batch) > 1 {
				answer.Body = proxy.Encode(batch[:1])
			}
		}),
	},
	{
		Name: "no-server-info", Breaks: "mcp.init.result",
		Summary: "leaves serverInfo out of the result of initialize",
		Wrap:    proxy.Results(proxy.Drop("serverInfo"), "initialize"),
	},
	{
		Name: "any-version-echoed", Breaks: "mcp.init.version",
		Summary: "agrees to whatever version a client offers",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if r.RPCMethod() == "initialize" && answer.Body.Has("result") {
				answer.Body = answer.Body.With(r.Body.Get("params", "protocolVersion"), "result", "protocolVersion")
			}
		}),
	},
	{
		Name: "pong", Breaks: "mcp.ping",
		Summary: "answers ping with a result that is not empty",
		Wrap:    proxy.Results(proxy.Set(true, "pong"), "ping"),
	},
}
