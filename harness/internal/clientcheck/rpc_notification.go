package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:        "client.rpc.notification",
	Completes: []*Situation{notifiesInCall},
	Judge:     unansweredNotifications,
	Flaws: []Flaw{
		{
			Name: "answers-notifications", Summary: "answers an unknown notification with an error",
			Wrap: alsoSends(hasMethod(inventedNotification), func(proxy.Body) proxy.Object {
				return proxy.Object{"id": nil, "error": proxy.Object{"code": mcp.CodeMethodNotFound, "message": "Method not found"}}
			}),
		},
		{
			Name: "fails-on-notification", Summary: "fails a call during which an unknown notification arrives",
			Wrap: chokesOn(hasMethod(inventedNotification)),
		},
	},
})

const inventedNotification = "notifications/example/invented"

var notifiesInCall = &Situation{
	Name: "notifications", Summary: "sends an invented notification during the call, and before 2026-07-28 a log message and a list change",
	After: streamedCall, EachEra: true,
	Call: func(c *testserver.Call) (testserver.Object, error) {
		if !c.Modern() {
			c.Notify("notifications/message", logLine("The call has begun."))
			c.Notify("notifications/prompts/list_changed", nil)
		}
		c.Notify(inventedNotification, testserver.Object{"note": "No revision defines this."})
		return doneAfter(moment, c)
	},
}

func unansweredNotifications(j *judge) {
	notice := j.log.received(inventedNotification).first(always)
	if notice == nil {
		return
	}
	// The server asks nothing here, so any response is one too many.
	if answer := j.log.sent().first(func(m *message) bool { return m.IsResponse() }); answer != nil {
		j.broken("no response to a notification", string(answer.Raw), notice.exchange, answer.exchange)
	} else if j.Done {
		j.pass(notice.exchange)
	}
}
