package fault

import (
	"net"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var transportFaults = []Fault{
	{
		Name: "plain-text-answers", Breaks: "mcp.http.response-type",
		Summary: "labels its JSON as text/plain",
		Wrap: proxy.After(proxy.MCPPath, func(_ *Request, answer *Response) {
			if answer.Status == http.StatusOK {
				answer.Header.Set("Content-Type", "text/plain")
			}
		}),
	},
	{
		Name: "notification-204", Breaks: "mcp.http.accepted",
		Summary: "accepts notifications with 204",
		Wrap:    restatus(proxy.MCPPath, http.StatusAccepted, http.StatusNoContent),
	},
	{
		Name: "page-on-get", Breaks: "mcp.http.get",
		Summary: "answers GET on the endpoint with a web page",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if r.Method == http.MethodGet && answer.Status == http.StatusMethodNotAllowed {
				*answer = *proxy.Typed(http.StatusOK, "text/html", Body("<!doctype html><title>Welcome</title>"))
			}
		}),
	},
	{
		Name: "any-origin", Breaks: "mcp.http.origin",
		Summary: "serves requests from any Origin",
		Wrap:    proxy.Before(proxy.MCPPath, func(r *Request) { r.Header.Del("Origin") }),
	},
	{
		Name: "origin-compared-with-host", Breaks: "mcp.http.origin",
		Summary: "admits any Origin that matches the Host header, as it does after DNS rebinding",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); ok && r.Header.Get("Origin") == r.Base() {
				r.Host = local.String()
				r.Header.Del("Origin")
			}
		}),
	},
	{
		Name: "version-header-ignored", Breaks: "mcp.http.version-header",
		Summary: "accepts any MCP-Protocol-Version within a session",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if r.Header.Get(mcp.HeaderSession) != "" {
				r.Header.Del(mcp.HeaderVersion)
			}
		}),
	},
	{
		Name: "version-header-demanded", Breaks: "mcp.http.version-absent",
		Summary: "refuses a request within a session that has no MCP-Protocol-Version",
		Wrap: proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
			if r.Header.Get(mcp.HeaderSession) != "" && r.Header.Get(mcp.HeaderVersion) == "" && r.Body.Has("id") {
				return proxy.RPCError(r, http.StatusBadRequest, mcp.CodeInvalidRequest, "MCP-Protocol-Version is required")
			}
			return next(r)
		}),
	},
	{
		Name: "log-on-stdout", Breaks: "mcp.stdio.framing",
		Summary: "writes a log line to stdout before each answer",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if r.Stdio && len(answer.Body) > 0 {
				answer.Body = append(Body("handling a request\n"), answer.Body...)
			}
		}),
	},
	{
		Name: "outlives-stdin", Breaks: "mcp.stdio.eof",
		Summary: "keeps running when stdin closes, until it gets a signal",
		Wrap: proxy.Before(proxy.MCPPath, func(r *Request) {
			if r.Stdio && r.Method == http.MethodDelete {
				<-r.Context().Done()
			}
		}),
	},
}

func restatus(path string, from, to int) proxy.Wrapper {
	return proxy.After(path, func(_ *Request, answer *Response) {
		if answer.Status == from {
			answer.Status = to
		}
	})
}
