package clientcheck

import (
	"slices"

	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/testserver"
)

const changeTool = "change"

// announcing adds the tool whose call makes the server announce changes.
func announcing(announce func(*testserver.Server)) testserver.Option {
	return testserver.AddTool(plainTool(changeTool, func(c *testserver.Call) (testserver.Object, error) {
		announce(c.Server)
		return callDone(c)
	}))
}

var twoResources = testserver.All(numberedResource(firstURI, 0, "public"), numberedResource(secondURI, 0, "public"))

func watches(subscription *testserver.Subscription, uri string) bool {
	return slices.Contains(subscription.Filter.Texts("resourceSubscriptions"), uri)
}

// heard lists the changes of a resource that the client handed to its caller.
func (h *history) heard(uri string) []contract.Notification {
	return slices.DeleteFunc(slices.Clone(h.Report.Notifications), func(change contract.Notification) bool { return change.URI != uri })
}

// listensTo lists the client's subscriptions to a resource.
func (h *history) listensTo(uri string) messages {
	return h.log.sent("subscriptions/listen").where(func(m *message) bool {
		return slices.Contains(decode[[]string](m.Param("notifications", "resourceSubscriptions")), uri)
	})
}
