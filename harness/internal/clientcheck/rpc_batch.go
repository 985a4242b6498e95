package clientcheck

import (
	"net/http"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.rpc.batch",
	Situations: []*Situation{batchedPing},
	Judge:      batches,
	Flaws: []Flaw{
		{
			Name: "skips-batches", Summary: "ignores an array of messages",
			Wrap: proxy.Messages(func(_ *proxy.Request, message proxy.Body) []proxy.Body {
				if message.Items() != nil {
					return nil
				}
				return []proxy.Body{message}
			}),
		},
		{
			Name: "batches-initialize", Summary: "also sends initialize in a batch",
			Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				if r.RPCMethod() == "initialize" {
					next(r.Another(http.MethodPost, proxy.MCPPath, proxy.Encode([]proxy.Body{r.Body})))
				}
				return next(r)
			}),
		},
	},
})

var batchedPing = &Situation{
	Name: "batch", Summary: "sends a log message and `ping` in one array, and then `ping` alone",
	After: streamedCall,
	Call: twoPings(func(c *testserver.Call, ping testserver.Object) {
		batch := []testserver.Object{testserver.Notification("notifications/message", logLine("A ping follows.")), ping}
		c.Stream.Write(testserver.Event{Data: testserver.Encode(batch)})
	}),
}

func batches(j *judge) {
	for _, e := range j.all(rpc).where((*exchange).isBatch) {
		if len(e.messages.sent("initialize")) > 0 {
			j.broken("initialize by itself", "initialize in a batch", e.in(j.Revision))
		}
	}
	j.expectBothPings("in an array", j.broken)
}
