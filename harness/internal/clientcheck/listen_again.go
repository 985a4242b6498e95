package clientcheck

import (
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.listen.again",
	Situations: []*Situation{crashWhileListening},
	Judge:      subscribesAgain,
	Untested:   inapplicable("the client did not start the server again"),
	Flaws: []Flaw{{
		Name: "forgets-subscriptions", Summary: "does not subscribe again after it has restarted a stdio server",
		Wrap: proxy.Remembering(func(seen *proxy.Memory[bool]) proxy.Wrapper {
			return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				again, _ := seen.Get(r.RPCMethod())
				if seen.Put(r.RPCMethod(), true); again && r.RPCMethod() == "subscriptions/listen" {
					return proxy.RPCResult(r, proxy.Object{})
				}
				return next(r)
			})
		}),
	}},
})

var crashWhileListening = crashing("crash-while-listening", "is a stdio server that dies while the client has a subscription",
	contract.Listen(contract.Filter{Tools: true}), contract.Call(crashTool, nil), contract.Call(ErrandTool, nil), contract.Wait(2*moment))

func subscribesAgain(j *judge) {
	call, later := j.afterCrash()
	original := j.exchanges.calling("subscriptions/listen").first(always)
	served := later.calling("tools/call").first(func(e *exchange) bool { return e.reply.Result != nil })
	if served == nil || original == nil || original.session() != call.session() {
		return
	}
	if again := later.calling("subscriptions/listen").first(always); again != nil {
		j.pass(original, again)
	} else if j.Whole {
		j.broken("subscriptions/listen to the new process", "only other requests", original, served)
	}
}
