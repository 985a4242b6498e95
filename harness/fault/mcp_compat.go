package fault

import (
	"bytes"
	"net/http"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var compatFaults = []Fault{
	{
		Name: "discover-500", Breaks: "compat.era.probe",
		Summary: "answers server/discover with 500",
		Wrap:    refuse(http.StatusInternalServerError, func(r *Request) bool { return r.RPCMethod() == "server/discover" }),
	},
	{
		Name: "no-handshake", Breaks: "compat.era.legacy",
		Summary: "speaks only 2026-07-28",
		Wrap:    refuse(http.StatusBadRequest, func(r *Request) bool { return r.RPCMethod() == "initialize" }),
	},
	{
		Name: "member-case-ignored", Breaks: "compat.rpc.loose-keys",
		Summary: `reads "Method" as "method"`,
		Wrap:    proxy.Before(proxy.MCPPath, func(r *Request) { r.Body = bytes.Replace(r.Body, []byte(`"Method"`), []byte(`"method"`), 1) }),
	},
	{
		Name: "charset-refused", Breaks: "compat.rpc.forms",
		Summary: "answers 415 to application/json with a charset",
		Wrap:    refuse(http.StatusUnsupportedMediaType, func(r *Request) bool { return strings.Contains(r.Header.Get("Content-Type"), ";") }),
	},
	{
		Name: "foreign-meta-refused", Breaks: "compat.rpc.forms",
		Summary: "refuses members of _meta that it does not know",
		Wrap:    refuse(http.StatusBadRequest, func(r *Request) bool { return r.Body.Has("params", "_meta", "callId") }),
	},
	{
		Name: "unknown-method-404", Breaks: "compat.http.error-status",
		Summary: "sends -32601 with 404 within a session",
		Wrap:    proxy.OnError(mcp.CodeMethodNotFound, func(_ *Request, answer *Response) { answer.Status = http.StatusNotFound }),
	},
	{
		Name: "both-media-types-demanded", Breaks: "compat.http.accept",
		Summary: "answers 406 unless Accept lists text/event-stream",
		Wrap:    refuse(http.StatusNotAcceptable, func(r *Request) bool { return !strings.Contains(r.Header.Get("Accept"), mcp.MediaStream) }),
	},
	{
		Name: "slash-redirected", Breaks: "compat.http.redirect",
		Summary: "redirects its endpoint with a final slash to the one without",
		Wrap: proxy.After(proxy.MCPPath+"/", func(_ *Request, answer *Response) {
			*answer = *proxy.Bare(http.StatusTemporaryRedirect)
			answer.Header.Set("Location", proxy.MCPPath)
		}),
	},
	{
		Name: "every-origin-refused", Breaks: "compat.http.origin",
		Summary: "refuses every request with an Origin, even its own",
		Wrap:    refuse(http.StatusForbidden, func(r *Request) bool { return r.Header.Get("Origin") != "" }),
	},
	{
		Name: "headers-not-exposed", Breaks: "compat.http.cors",
		Summary: "lets no web page read its session id or its challenge",
		Wrap:    proxy.After(proxy.MCPPath, func(_ *Request, answer *Response) { answer.Header.Del("Access-Control-Expose-Headers") }),
	},
	{
		Name: "ai-bots-blocked", Breaks: "compat.http.user-agent",
		Summary: "stands behind a filter that blocks Claude-User",
		Wrap:    refuse(http.StatusForbidden, func(r *Request) bool { return r.UserAgent() == "Claude-User" }),
	},
	{
		Name: "lost-session-plain", Breaks: "compat.session.lost",
		Summary: "answers an unknown session with 404 and plain text",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if answer.Status == http.StatusNotFound && r.Header.Get(mcp.HeaderSession) != "" {
				*answer = *proxy.Typed(http.StatusNotFound, "text/plain", Body("session not found\n"))
			}
		}),
	},
	{
		Name: "sessions-capped", Breaks: "compat.session.abandoned",
		Summary: "refuses a new session once it has made twenty",
		Wrap:    mostSessions(20, http.StatusServiceUnavailable),
	},
	{
		Name: "long-line-cut", Breaks: "compat.stdio.long-line",
		Summary: "reads only the first 64 KiB of a line",
		Wrap:    proxy.Before(proxy.MCPPath, func(r *Request) { r.Body = r.Body[:min(len(r.Body), 64<<10)] }),
	},
}

// refuse answers some requests to the MCP endpoint with a bare status.
func refuse(status int, when func(*Request) bool) proxy.Wrapper {
	return proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
		if when(r) {
			return proxy.Bare(status)
		}
		return next(r)
	})
}
