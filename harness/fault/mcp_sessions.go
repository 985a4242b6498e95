package fault

import (
	"fmt"
	"net/http"
	"sync/atomic"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var sessionFaults = []Fault{
	{
		Name: "one-transport-for-all", Breaks: "mcp.init.second-client",
		Summary: "answers every initialize after the first with 500",
		Wrap:    mostSessions(1, http.StatusInternalServerError),
	},
	{
		Name: "session-id-with-space", Breaks: "mcp.session.charset",
		Summary: "issues session ids that hold a space",
		Wrap:    renameSessions(func(id string, _ int64) string { return "session " + id }),
	},
	{
		Name: "session-id-counter", Breaks: "mcp.session.unique",
		Summary: "numbers its sessions 1, 2, 3",
		Wrap:    renameSessions(func(_ string, count int64) string { return fmt.Sprint(count) }),
	},
	{
		Name: "missing-session-404", Breaks: "mcp.session.missing",
		Summary: "answers a request without a session id with 404",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if answer.Status == http.StatusBadRequest && r.Header.Get(mcp.HeaderSession) == "" && !r.Modern() {
				answer.Status = http.StatusNotFound
			}
		}),
	},
	{
		Name: "ended-session-400", Breaks: "mcp.session.ended",
		Summary: "answers an ended session with 400, so that clients do not start another",
		Wrap: proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if answer.Status == http.StatusNotFound && r.Header.Get(mcp.HeaderSession) != "" {
				answer.Status = http.StatusBadRequest
			}
		}),
	},
}

// mostSessions refuses initialize once so many have succeeded.
func mostSessions(most int64, status int) proxy.Wrapper {
	return func(next Server) Server {
		var count atomic.Int64
		return proxy.After(proxy.MCPPath, func(r *Request, answer *Response) {
			if r.RPCMethod() == "initialize" && answer.Body.Has("result") && count.Add(1) > most {
				*answer = *proxy.RPCError(r, status, codeInternal, "no room for another client")
			}
		})(next)
	}
}

// renameSessions shows clients another id for each session.
func renameSessions(rename func(id string, count int64) string) proxy.Wrapper {
	return proxy.Remembering(func(ids *proxy.Memory[string]) proxy.Wrapper {
		var count atomic.Int64
		return proxy.Around(proxy.MCPPath, func(r *Request, next Server) *Response {
			if id, known := ids.Get(r.Header.Get(mcp.HeaderSession)); known {
				r.Header.Set(mcp.HeaderSession, id)
			}
			answer := next(r)
			id := answer.Header.Get(mcp.HeaderSession)
			answer.Header.Del(mcp.HeaderSession)
			if id != "" && r.RPCMethod() == "initialize" {
				name := rename(id, count.Add(1))
				ids.Put(name, id)
				answer.Header.Set(mcp.HeaderSession, name)
			}
			return answer
		})
	})
}
