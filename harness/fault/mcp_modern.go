package fault

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

// codeResourceNotFound is from the 2025 revisions; 2026-07-28 retires it.
const codeResourceNotFound = -32002

var modernFaults = []Fault{
	{
		Name: "capabilities-assumed", Breaks: "mcp.meta.required",
		Summary: "serves a request whose _meta has no client capabilities",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if r.Modern() && !r.Body.Has("params", "_meta", mcp.MetaCapabilities) {
				r.Body = r.Body.With(proxy.Object{}, "params", "_meta", mcp.MetaCapabilities)
			}
		}),
	},
	{
		Name: "client-info-demanded", Breaks: "mcp.meta.client-info",
		Summary: "refuses a request whose _meta does not name the client",
		Wrap: proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
			if r.Modern() && !r.Body.Has("params", "_meta", mcp.MetaClientInfo) {
				return proxy.RPCError(r, http.StatusBadRequest, mcp.CodeInvalidParams, "clientInfo is required")
			}
			return next(r)
		}),
	},
	{
		Name: "capability-unnamed", Breaks: "mcp.meta.capability",
		Summary: "says that a capability is missing, but not which",
		Wrap:    proxy.OnError(mcp.CodeMissingCapability, dropErrorData),
	},
	{
		Name: "discover-without-capabilities", Breaks: "mcp.discover",
		Summary: "leaves capabilities out of the result of server/discover",
		Wrap:    proxy.Results(proxy.Drop("capabilities"), "server/discover"),
	},
	{
		Name: "versions-unnamed", Breaks: "mcp.version.unsupported",
		Summary: "refuses an unknown version without listing those it supports",
		Wrap:    proxy.OnError(mcp.CodeUnsupportedVersion, dropErrorData),
	},
	{
		Name: "unknown-method-200", Breaks: "mcp.http.unknown-method",
		Summary: "answers an unknown method with status 200",
		Wrap:    proxy.OnError(mcp.CodeMethodNotFound, func(_ *Request, answer *Response) { answer.Status = http.StatusOK }),
	},
	{
		Name: "session-without-handshake", Breaks: "mcp.http.legacy-traffic",
		Summary: "issues a session id with every answer",
		Wrap: proxy.After(proxy.MCPPath, func(_ *Request, answer *Response) {
			answer.Header.Set(mcp.HeaderSession, "left-over")
		}),
	},
	{
		Name: "no-result-type", Breaks: "mcp.result.type",
		Summary: "leaves resultType out of its results",
		Wrap:    proxy.Results(proxy.Drop("resultType")),
	},
	{
		Name: "anonymous-results", Breaks: "mcp.result.server-info",
		Summary: "does not name itself in its results",
		Wrap:    proxy.Results(proxy.Drop("_meta", mcp.MetaServerInfo)),
	},
	{
		Name: "retired-error-code", Breaks: "mcp.error.reserved",
		Summary: "reports invalid parameters with the retired code -32002",
		Wrap:    proxy.Recode(mcp.CodeInvalidParams, codeResourceNotFound),
	},
	{
		Name: "no-ttl", Breaks: "mcp.cache.fields",
		Summary: "leaves ttlMs out of its tool list",
		Wrap:    proxy.Results(proxy.Drop("ttlMs"), "tools/list"),
	},
	{
		Name: "list-cached-publicly", Breaks: "mcp.cache.private",
		Summary: "lets shared caches keep a tool list that depends on the caller",
		Wrap:    proxy.Results(proxy.Set("public", "cacheScope"), "tools/list"),
	},
	{
		Name: "tools-by-connection", Breaks: "mcp.tools.stable",
		Summary: "lists other tools on each connection",
		Wrap: proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
			connection := sha256.Sum256(fmt.Append(nil, r.RemoteAddr, os.Getpid()))
			tool := proxy.Object{"name": fmt.Sprintf("tool_%x", connection[:4]), "inputSchema": proxy.Object{"type": "object"}}
			return proxy.ListTool(tool)(next)(r)
		}),
	},
	{
		Name: "discover-first", Breaks: "mcp.state.explicit",
		Summary: "refuses requests on a connection that has not called server/discover",
		Wrap: proxy.Remembering(func(greeted *proxy.Memory[bool]) proxy.Wrapper {
			return proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
				connection := cmp.Or(r.RemoteAddr, "stdio")
				if r.RPCMethod() == "server/discover" {
					greeted.Put(connection, true)
				}
				if _, known := greeted.Get(connection); r.Modern() && !known {
					return proxy.RPCError(r, http.StatusBadRequest, mcp.CodeInvalidRequest, "call server/discover first")
				}
				return next(r)
			})
		}),
	},
	{
		Name: "request-state-trusted", Breaks: "mcp.state.request-state",
		Summary: "accepts an altered requestState",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if r.Body.Has("params", "requestState") {
				r.Body = r.Body.With(proxy.IssuedState(r), "params", "requestState")
			}
		}),
	},
	{
		Name: "server-asks", Breaks: "mcp.server.no-requests",
		Summary: "sends a request of its own before each result",
		Wrap:    proxy.Streamed(Body(`{"jsonrpc":"2.0","id":"server-1","method":"ping"}`)),
	},
	{
		Name: "initialize-refused-mutely", Breaks: "mcp.era.modern-only",
		Summary: "refuses initialize without naming the versions it supports",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if r.RPCMethod() == "initialize" && answer.ErrorCode() != 0 {
				*answer = *proxy.RPCError(r, answer.Status, mcp.CodeMethodNotFound, "method not found")
			}
		}),
	},
}

func dropErrorData(_ *Request, answer *Response) { answer.Body = answer.Body.Without("error", "data") }
