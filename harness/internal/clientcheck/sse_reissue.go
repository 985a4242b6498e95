package clientcheck

import (
	"fmt"
	"net/http"
	"sync/atomic"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID: "client.sse.reissue", HTTP: true,
	Situations: []*Situation{streamBroken},
	Judge:      reissues,
	Flaws: []Flaw{
		{
			Name: "resumes-modern-stream", Summary: "tries to resume a broken stream in 2026-07-28 too",
			Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				answer := next(r.Copy())
				if answer.Events != nil {
					resume := r.Another(http.MethodGet, proxy.MCPPath, nil)
					resume.Header.Set(lastEventID, "1")
					next(resume)
				}
				return answer
			}),
			In: []*Situation{streamBroken},
		},
		{
			Name: "reissues-same-id", Summary: "repeats a request with the id that it had",
			Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				answer := next(r.Copy())
				if answer.Events != nil {
					return next(r)
				}
				return answer
			}),
		},
	},
})

var streamBroken = &Situation{
	Name: "stream-broken", Summary: "ends the stream of the first call after an event with an id, and without a response",
	After: streamedCall, HTTP: true, TestServer: testserver.All(),
	Script: func(next proxy.Server) proxy.Server {
		var broken atomic.Bool
		return func(r *proxy.Request) *proxy.Response {
			if r.RPCMethod() != "tools/call" || broken.Swap(true) {
				return next(r)
			}
			return proxy.Typed(http.StatusOK, mcp.MediaStream, fmt.Appendf(nil, "id: 1\nretry: 10\ndata: %s\n\n", harmlessNotification(r)))
		}
	},
}

func reissues(j *judge) {
	const want = "the call again, as a new request with a new id"
	calls := j.exchanges.calling("tools/call")
	if len(calls) == 0 {
		return
	}
	resumed := j.all(rpc).after(calls[0]).first(func(e *exchange) bool { return e.RequestHeader.Get(lastEventID) != "" })
	switch {
	case resumed != nil:
		j.broken(want, "a "+resumed.Method+" with Last-Event-ID, which 2026-07-28 has removed", calls[0], resumed)
	case len(calls) > 1:
		j.expect(string(calls[1].ID) != string(calls[0].ID), want, "id "+string(calls[0].ID)+" again", calls[0], calls[1])
	case j.Whole:
		j.broken(want, "a client that "+j.Outcome, calls[0])
	}
}
