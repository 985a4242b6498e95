package clientcheck

import (
	"sync/atomic"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.cursor.restart",
	Situations: []*Situation{cursorRefused},
	Judge:      listStartsOver,
	Untested:   inapplicable("the client did not ask for a second page"),
	Flaws: []Flaw{{
		Name: "ends-at-refused-cursor", Summary: "takes a refused cursor for the end of the list",
		Wrap: proxy.OnError(mcp.CodeInvalidParams, func(r *proxy.Request, answer *proxy.Response) {
			if asksForNextPage(r) {
				*answer = *proxy.RPCResult(r, proxy.Object{"tools": []proxy.Object{}})
			}
		}),
	}},
})

// cursorRefused has a step that lists again, for a client that reports the error and starts over when it is next asked.
var cursorRefused = &Situation{
	Name: "cursor-refused", Summary: "refuses a cursor of its own, once",
	Steps: []contract.Step{contract.List(contract.Resources), contract.List(contract.Resources)},
	TestServer: func(config *testserver.Config) {
		var refused atomic.Bool
		config.TTL = longTTL
		config.Apply(testserver.Method("resources/list", func(c *testserver.Call, next testserver.Handler) (testserver.Object, error) {
			if c.Params.Text("cursor") != "" && !refused.Swap(true) {
				return nil, testserver.Errorf(testserver.InvalidParams, "the cursor has expired")
			}
			return next(c)
		}))
	},
}

func listStartsOver(j *judge) {
	const want = "the list from its start, with the stored pages dropped"
	lists := j.exchanges.calling("resources/list")
	refused := lists.first(func(e *exchange) bool { return e.reply.Error != nil })
	if refused == nil {
		return
	}
	_, askedAgain := j.Report.Outcome(1)
	switch restart := lists.after(refused).first(func(e *exchange) bool { return !isNextPage(e) }); {
	case restart != nil:
		j.pass(refused, restart)
	case askedAgain:
		j.broken(want, "no request for the first page, also when the list was wanted again", refused, lists.last(always))
	}
}
