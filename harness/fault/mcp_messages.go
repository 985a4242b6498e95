package fault

import (
	"net/http"
	"slices"
	"unicode/utf8"

	"example.com/mcpconform/clients/mcp"
)

const codeInternal = -32603

var messageFaults = slices.Concat(rpcFaults, compatFaults, compatToolFaults)

var rpcFaults = []Fault{
	{
		Name: "no-jsonrpc-member", Breaks: "mcp.rpc.envelope",
		Summary: `leaves "jsonrpc" out of its answers`,
		Wrap:    after(mcpPath, func(_ *Request, answer *Response) { answer.Body = answer.Body.without("jsonrpc") }),
	},
	{
		Name: "id-as-string", Breaks: "mcp.rpc.envelope",
		Summary: "echoes a numeric id as a string",
		Wrap: after(mcpPath, func(r *Request, answer *Response) {
			if id := r.Body.get("id"); id != nil && id.text() == "" && answer.Body.has("result") {
				answer.Body = answer.Body.with(string(id), "id")
			}
		}),
	},
	{
		Name: "invented-error-id", Breaks: "mcp.rpc.envelope",
		Summary: `gives the errors of its HTTP layer the id "server-error"`,
		Wrap: after(mcpPath, func(_ *Request, answer *Response) {
			if answer.Status == http.StatusBadRequest && answer.Body.has("error") {
				answer.Body = answer.Body.with("server-error", "id")
			}
		}),
	},
	{
		Name: "reads-latin-1", Breaks: "mcp.rpc.utf8",
		Summary: "decodes requests as Latin-1",
		Wrap: before(mcpPath, func(r *Request) {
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
		Wrap: before(mcpPath, func(r *Request) {
			if utf8.RuneCount(r.Body) < len(r.Body) {
				panic(http.ErrAbortHandler)
			}
		}),
	},
	{
		Name: "numeric-title", Breaks: "mcp.rpc.schema",
		Summary: "gives each tool a number as the title in its annotations",
		Wrap:    eachTool(set(7, "annotations", "title")),
	},
	{
		Name: "notification-answered", Breaks: "mcp.rpc.notification",
		Summary: "answers notifications with an empty result",
		Wrap: after(mcpPath, func(r *Request, answer *Response) {
			if r.rpcMethod() != "" && answer.Status == http.StatusAccepted {
				*answer = *rpcResult(r, object{})
			}
		}),
	},
	{
		Name: "unknown-method-internal", Breaks: "mcp.rpc.unknown-method",
		Summary: "calls an unknown method an internal error",
		Wrap:    recode(mcp.CodeMethodNotFound, codeInternal),
	},
	{
		Name: "parse-error-internal", Breaks: "mcp.rpc.malformed",
		Summary: "calls broken JSON an internal error, with status 500",
		Wrap: onError(mcp.CodeParse, func(r *Request, answer *Response) {
			*answer = *rpcError(r, http.StatusInternalServerError, codeInternal, "internal error")
		}),
	},
	{
		Name: "batch-cut-short", Breaks: "mcp.rpc.batch",
		Summary: "answers only the first request of a batch",
		Wrap: after(mcpPath, func(_ *Request, answer *Response) {
			if batch := answer.Body.items(); len(batch) > 1 {
				answer.Body = encode(batch[:1])
			}
		}),
	},
	{
		Name: "no-server-info", Breaks: "mcp.init.result",
		Summary: "leaves serverInfo out of the result of initialize",
		Wrap:    results(drop("serverInfo"), "initialize"),
	},
	{
		Name: "any-version-echoed", Breaks: "mcp.init.version",
		Summary: "agrees to whatever version a client offers",
		Wrap: after(mcpPath, func(r *Request, answer *Response) {
			if r.rpcMethod() == "initialize" && answer.Body.has("result") {
				answer.Body = answer.Body.with(r.Body.get("params", "protocolVersion"), "result", "protocolVersion")
			}
		}),
	},
	{
		Name: "pong", Breaks: "mcp.ping",
		Summary: "answers ping with a result that is not empty",
		Wrap:    results(set(true, "pong"), "ping"),
	},
}
