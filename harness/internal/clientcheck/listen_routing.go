package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.listen.routing",
	Situations: []*Situation{overlappingSubscriptions},
	Judge:      routesByID,
	Flaws: []Flaw{{
		Name: "routes-by-uri", Summary: "hands a change to the first subscription that has its URI",
		Wrap: proxy.Remembering(func(owners *proxy.Memory[proxy.Body]) proxy.Wrapper {
			return proxy.Messages(func(_ *proxy.Request, message proxy.Body) []proxy.Body {
				for _, uri := range message.Texts("params", "notifications", "resourceSubscriptions") {
					if _, taken := owners.Get(uri); !taken {
						owners.Put(uri, message.Get("params", "_meta", mcp.MetaSubscription))
					}
				}
				if owner, known := owners.Get(message.Text("params", "uri")); known {
					message = message.With(owner, "params", "_meta", mcp.MetaSubscription)
				}
				return []proxy.Body{message}
			})
		}),
	}},
})

var overlappingSubscriptions = &Situation{
	Name: "overlapping-subscriptions", Summary: "is a stdio server that announces a change to only one of two subscriptions that cover it",
	Stdio: true,
	Steps: []contract.Step{
		contract.Listen(contract.Filter{URIs: []string{firstURI}}), contract.Listen(contract.Filter{URIs: []string{firstURI, secondURI}}),
		contract.Call(changeTool, nil), contract.WaitFor(1, signalTime),
	},
	TestServer: testserver.All(twoResources, announcing(func(server *testserver.Server) {
		for _, subscription := range server.Subscriptions() {
			if watches(subscription, firstURI) && watches(subscription, secondURI) {
				subscription.Notify("notifications/resources/updated", testserver.Object{"uri": firstURI})
			}
		}
	})),
}

func routesByID(j *judge) {
	subscriptions := j.listensTo(firstURI)
	if len(subscriptions) != 2 || len(j.log.received("notifications/resources/updated")) == 0 {
		j.skip(inapplicable("the client does not keep two subscriptions to one resource"))
		return
	}
	for _, change := range j.heard(firstURI) {
		if change.Step == nil {
			j.skip(untested("have it report the step of each notification", "the program does not say which subscription got a change"))
			continue
		}
		const want = "the change for the second subscription alone, whose id it has"
		j.expect(*change.Step == 1, want, "the change for the first", subscriptions[0].exchange, subscriptions[1].exchange)
	}
}
