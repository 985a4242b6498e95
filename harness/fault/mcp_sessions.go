package fault

import (
	"cmp"
	"fmt"
	"net/http"
	"sync/atomic"

	"example.com/mcpconform/clients/mcp"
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
		Wrap: after(mcpPath, func(r *Request, answer *Response) {
			if answer.Status == http.StatusBadRequest && r.Header.Get(mcp.HeaderSession) == "" && !r.modern() {
				answer.Status = http.StatusNotFound
			}
		}),
	},
	{
		Name: "ended-session-400", Breaks: "mcp.session.ended",
		Summary: "answers an ended session with 400, so that clients do not start another",
		Wrap: after(mcpPath, func(r *Request, answer *Response) {
			if answer.Status == http.StatusNotFound && r.Header.Get(mcp.HeaderSession) != "" {
				answer.Status = http.StatusBadRequest
			}
		}),
	},
}

// mostSessions refuses initialize once so many have succeeded.
func mostSessions(most int64, status int) wrapper {
	return func(next Server) Server {
		var count atomic.Int64
		return after(mcpPath, func(r *Request, answer *Response) {
			if r.rpcMethod() == "initialize" && answer.Body.has("result") && count.Add(1) > most {
				*answer = *rpcError(r, status, codeInternal, "no room for another client")
			}
		})(next)
	}
}

// renameSessions shows clients another id for each session.
func renameSessions(rename func(id string, count int64) string) wrapper {
	return remembering(func(ids *memory[string]) wrapper {
		var count atomic.Int64
		return around(mcpPath, func(r *Request, next Server) *Response {
			if id, known := ids.get(r.Header.Get(mcp.HeaderSession)); known {
				r.Header.Set(mcp.HeaderSession, id)
			}
			answer := next(r)
			id := answer.Header.Get(mcp.HeaderSession)
			answer.Header.Del(mcp.HeaderSession)
			if id != "" && r.rpcMethod() == "initialize" {
				name := rename(id, count.Add(1))
				ids.put(name, id)
				answer.Header.Set(mcp.HeaderSession, name)
			}
			return answer
		})
	})
}

// noSessions hides the server's sessions: each request gets one of its own.
func noSessions(r *Request, next Server) *Response {
	r.Header.Del(mcp.HeaderSession)
	if r.Method == http.MethodDelete {
		r.Method = http.MethodGet // refused with 405, after the checks that come first
	}
	revision := mcp.Revision(cmp.Or(r.Header.Get(mcp.HeaderVersion), string(mcp.Rev20250326)))
	if r.Method == http.MethodPost && r.rpcMethod() != "initialize" && !r.modern() && !revision.Modern() {
		opening := r.copy()
		opening.Body = encode(object{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": object{
			"protocolVersion": revision, "capabilities": object{}, "clientInfo": object{"name": "proxy", "version": "0"},
		}})
		r.Header.Set(mcp.HeaderSession, next(opening).Header.Get(mcp.HeaderSession))
	}
	answer := next(r)
	answer.Header.Del(mcp.HeaderSession)
	return answer
}
