package clientcheck

import (
	"sync"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:        "client.elicit.unknown-id",
	Completes: []*Situation{strayCompletion},
	Judge:     ignoresCompletion,
	Flaws: []Flaw{
		{
			Name: "trips-on-completion", Summary: "fails its call when an elicitation that it does not know completes",
			Wrap: proxy.Messages(func(r *proxy.Request, message proxy.Body) []proxy.Body {
				if message.Text("method") == elicitationComplete {
					message = proxy.RPCError(r, 0, testserver.InternalError, "No such elicitation").Body
				}
				return []proxy.Body{message}
			}),
		},
		{
			Name: "retries-on-completion", Summary: "repeats its call when any elicitation completes",
			Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				return proxy.Messages(func(r *proxy.Request, message proxy.Body) []proxy.Body {
					if again := r.Copy(); message.Text("method") == elicitationComplete {
						again.Body = r.Body.With("again", "id")
						next(again)
					}
					return []proxy.Body{message}
				})(next)(r)
			}),
		},
	},
})

const elicitationComplete = "notifications/elicitation/complete"

var strayCompletion = &Situation{
	Name: "stray-completion", Summary: "announces during the call that an elicitation is complete, which it never began",
	Since: mcp.Rev20251125, Until: mcp.Rev20251125, Needs: []string{"elicitation.url"}, After: forms,
	TestServer: func(config *testserver.Config) {
		var once sync.Once
		config.Tools[0].Run = func(c *testserver.Call) (testserver.Object, error) {
			if c.Capabilities.Has("elicitation", "url") {
				once.Do(func() { c.Notify(elicitationComplete, testserver.Object{"elicitationId": "never-begun"}) })
			}
			return testserver.Textf("Done."), nil
		}
	},
}

func ignoresCompletion(j *judge) {
	for _, notice := range j.log.received(elicitationComplete) {
		if again := j.log.after(notice).sent("tools/call").first(always); again != nil {
			j.broken("no effect of a notice with an unknown elicitationId", "the call again", notice.exchange, again.exchange)
		} else if j.Done {
			j.refrained(notice.exchange)
		}
	}
}
