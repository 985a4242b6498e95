package clientcheck

import (
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.listen.partial",
	Situations: []*Situation{partialAcknowledgment},
	Judge:      copesWithLess,
	Flaws: []Flaw{{
		Name: "needs-whole-filter", Summary: "drops a subscription that is granted only in part, without a word",
		Wrap: proxy.Messages(func(r *proxy.Request, message proxy.Body) []proxy.Body {
			if r.Body.Has("params", "notifications", "promptsListChanged") && message.Has("params", "uri") {
				return nil
			}
			return []proxy.Body{message}
		}),
	}},
})

// In partialAcknowledgment the whole subscription is the control, and hears of its change last.
var partialAcknowledgment = &Situation{
	Name: "partial-acknowledgment", Summary: "grants one subscription whole, and another in part and with comment lines",
	Steps: []contract.Step{
		contract.Listen(contract.Filter{URIs: []string{firstURI}}),
		contract.Listen(contract.Filter{Prompts: true, URIs: []string{secondURI}}),
		contract.Call(changeTool, nil), contract.WaitFor(2, signalTime),
	},
	TestServer: testserver.All(
		twoResources,
		testserver.Sent("notifications/subscriptions/acknowledged", func(params testserver.Object) {
			params.Delete("notifications", "promptsListChanged")
		}),
		announcing(func(server *testserver.Server) {
			for _, subscription := range server.Subscriptions() {
				if watches(subscription, secondURI) {
					subscription.Call.Stream.Write(testserver.Event{Comment: "still here"})
				}
			}
			server.ResourceUpdated(secondURI)
			server.ResourceUpdated(firstURI)
		}),
	),
}

// copesWithLess lets a client tell its caller that it did not get all that it asked for.
func copesWithLess(j *judge) {
	const want = "the changes that the server has agreed to send"
	partial := j.listensTo(secondURI).first(always)
	_, ended := j.Report.Outcome(3)
	_, wholeGranted := j.stepValues(0)
	switch {
	case partial == nil || !wholeGranted:
	case len(j.heard(secondURI)) > 0:
		j.pass(partial.exchange)
	case j.stepFailed(1):
		j.skip(inconclusive("the client reported the partial acknowledgment as an error, which it may"), partial.exchange)
	case !ended && j.Whole:
		j.broken(want, "a client that "+j.Outcome, partial.exchange)
	case len(j.heard(firstURI)) > 0 && j.Whole:
		j.broken(want, "only those of the subscription that was granted whole", partial.exchange)
	}
}
