package clientcheck

import (
	"fmt"
	"time"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.cache.no-polling",
	Situations: []*Situation{briefTTL},
	Judge:      noPolling,
	Flaws: []Flaw{{
		Name: "polls-lists", Summary: "lists the tools again each time their ttlMs has passed",
		Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			answer := next(r.Copy())
			for i := 0; answer.Events != nil && i < pollingLists; i++ {
				next(sideRequest(r, "tools/list"))
			}
			return answer
		}),
	}},
})

// pollingLists leaves room for a client that looks a tool up again as it calls it.
const pollingLists = 3

var briefTTL = &Situation{
	Name: "brief-ttl", Summary: "gives its list a `ttlMs` of 50, and takes a second over the call",
	After:      streamedCall,
	TestServer: func(c *testserver.Config) { c.TTL = 50 },
	Call:       func(c *testserver.Call) (testserver.Object, error) { return doneAfter(time.Second, c) },
}

func noPolling(j *judge) {
	call := j.answeredCall()
	if call == nil {
		return
	}
	for _, method := range []string{"tools/list", "server/discover"} {
		if polls := j.log.sent(method).after(call).before(call.response); len(polls) >= pollingLists {
			got := fmt.Sprintf("%s %d times during one call", method, len(polls))
			j.broken("a new request only when its result is needed", got, call.exchange, polls[0].exchange, polls[1].exchange)
		} else {
			j.refrained(call.exchange)
		}
	}
}
