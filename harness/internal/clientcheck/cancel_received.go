package clientcheck

import (
	"time"

	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.cancel.received",
	Situations: []*Situation{serverCancels},
	Completes:  []*Situation{strayCancellation},
	Judge:      cancelledByServer,
	Flaws: []Flaw{
		{
			Name: "fails-on-cancellation", Summary: "fails its call when the server cancels a request that it never made",
			Wrap: chokesOn(hasMethod("notifications/cancelled")), In: []*Situation{strayCancellation},
		},
		{
			Name: "ignores-cancellation", Summary: "answers a request that the server has cancelled",
			Wrap: blindTo("notifications/cancelled"), In: []*Situation{serverCancels},
		},
	},
})

// strayCancellation names the id of the client's own call too, which belongs to the other direction.
var strayCancellation = &Situation{
	Name: "stray-cancellation", Summary: "cancels requests that it never made",
	After: streamedCall,
	Call: func(c *testserver.Call) (testserver.Object, error) {
		c.Notify("notifications/cancelled", testserver.Object{"requestId": "never-sent"})
		c.Notify("notifications/cancelled", testserver.Object{"requestId": c.ID})
		return callDone(c)
	},
}

const (
	withdrawnID = "withdrawn"
	// thinkingTime is how long the client's user takes to answer.
	thinkingTime = time.Second
)

// serverCancels ends with a ping, whose answer shows that the client was there to answer.
var serverCancels = &Situation{
	Name: "server-cancels", Summary: "asks for sampling, and cancels that while the user is deciding",
	Needs: []string{"sampling"},
	Steps: []contract.Step{contract.Answer(contract.Accept, thinkingTime), contract.Call("withdraw", nil)},
	TestServer: testserver.AddTool(plainTool("withdraw", func(c *testserver.Call) (testserver.Object, error) {
		c.Send(serverRequest(withdrawnID, testserver.Sample, inputParams[testserver.Sample]))
		_ = c.Sleep(moment / 2) // Nothing is sent for a call that has ended.
		c.Notify("notifications/cancelled", testserver.Object{"requestId": withdrawnID})
		_ = c.Sleep(thinkingTime + moment)
		responds(c, "ping", nil)
		return callDone(c)
	})),
}

func cancelledByServer(j *judge) {
	notice, request := j.log.received("notifications/cancelled").first(always), j.log.received().first(withID(withdrawnID))
	ping := j.log.received("ping").first(always)
	switch {
	case notice == nil:
	case request == nil:
		if j.Done {
			j.pass(notice.exchange)
		}
	case request.response == nil:
		if ping != nil && ping.response != nil {
			j.refrained(request.exchange)
		}
	case request.response.place < notice.place:
		j.skip(inconclusive("the client answered before the server had cancelled"), request.exchange)
	default:
		j.broken("no response to a cancelled request", string(request.response.Raw), request.exchange, request.response.exchange)
	}
}
