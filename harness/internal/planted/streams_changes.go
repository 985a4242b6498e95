package planted

import (
	"time"

	"example.com/mcpconform/harness/internal/testserver"
)

var (
	ofChanges   = []string{"mcp.changed", "mcp.subscribe", "mcp.listen"}
	ofListening = []string{"mcp.listen", "mcp.changed", "mcp.subscribe", "mcp.rpc.schema"}
)

var withoutChangeNotifications = testserver.All(
	testserver.Without("tools", "listChanged"), testserver.Without("prompts", "listChanged"),
	testserver.Without("resources", "listChanged"), testserver.Without("resources", "subscribe"),
)

var changeFaults = []Fault{
	{
		Name: "undeclared-list-change", Breaks: "mcp.changed.declared", Only: ofChanges, Over: both,
		Summary: "announces a change of its prompts without declaring listChanged", Revisions: legacy,
		Apply: testserver.Declared(func(capabilities object) { capabilities.Delete("prompts", "listChanged") }),
	},
	{
		Name: "silent-list-change", Breaks: "mcp.changed.sent", Only: ofChanges, Revisions: nov25,
		Summary: "declares listChanged, but does not announce a new tool",
		Apply:   neverSends(toolsChanged),
	},
	{
		Name: "no-unsubscribe", Breaks: "mcp.subscribe.accepted", Only: ofChanges, Revisions: nov25,
		Summary: "declares subscriptions, but does not know resources/unsubscribe",
		Apply:   func(c *config) { delete(c.Methods, "resources/unsubscribe") },
	},
	{
		Name: "ignores-unsubscribe", Breaks: "mcp.subscribe.only", Only: ofChanges, Over: both, Revisions: nov25,
		Summary: "goes on announcing updates after resources/unsubscribe",
		Apply:   testserver.Method("resources/unsubscribe", func(*call, handler) (object, error) { return object{}, nil }),
	},
	{
		Name: "silent-update", Breaks: "mcp.subscribe.updated", Only: ofChanges, Revisions: modern,
		Summary: "takes subscriptions to a resource, but announces no update",
		Apply:   neverSends(resourceUpdate),
	},
	{
		Name: "updates-a-part", Only: ofChanges, Revisions: ofEachEra,
		Summary: "names a part of the resource in its updates",
		Apply:   testserver.Sent(resourceUpdate, func(params object) { params["uri"] = params.Text("uri") + "/count" }),
	},
	{
		Name: "announces-later", Only: ofChanges, Over: both, Revisions: ofEachEra,
		Summary: "announces a change of its tools a moment after the call that made it",
		Apply: onSending(toolsChanged, func(m *message, send func(*message)) {
			time.AfterFunc(200*time.Millisecond, func() {
				if m.Call == nil || m.Call.Context().Err() == nil {
					send(m)
				}
			})
		}),
	},
	{
		Name: "announces-nothing", Only: ofStreams, Over: both, Revisions: ofEachEra,
		Summary: "changes its lists, but declares and sends no change notifications",
		Apply:   withoutChangeNotifications,
	},
}

var listenFaults = []Fault{
	{
		Name: "no-listen", Breaks: "mcp.listen.offered", Only: ofListening, Over: both, Unnamed: true, Revisions: modern,
		Summary: "declares listChanged, but does not know subscriptions/listen",
		Apply:   func(c *config) { delete(c.Methods, "subscriptions/listen") },
	},
	{
		Name: "unacknowledged", Breaks: "mcp.listen.acknowledged", Only: ofListening, Over: both, Revisions: modern,
		Summary: "sends a notification on a subscription before it acknowledges it",
		Apply: onSending(acknowledgment, func(m *message, send func(*message)) {
			if m.Body.Has("params", "notifications", "toolsListChanged") {
				send(m.With(testserver.Notification(toolsChanged, object{"_meta": m.Body.Object("params", "_meta")})))
			}
			send(m)
		}),
	},
	{
		Name: "acknowledges-everything", Breaks: "mcp.listen.subset", Only: ofListening, Revisions: modern,
		Summary: "acknowledges changes of tools to a subscription that did not ask for them",
		Apply:   testserver.Sent(acknowledgment, func(params object) { params.Set(true, "notifications", "toolsListChanged") }),
	},
	{
		Name: "subscription-id-as-text", Breaks: "mcp.listen.id", Only: ofListening, Revisions: modern,
		Summary: "turns the id of a subscription into a string",
		Apply: testserver.Sent(acknowledgment, func(params object) {
			if meta := params.Object("_meta"); meta.Text(testserver.MetaSubscription) == "" {
				meta[testserver.MetaSubscription] = testserver.Encode(meta[testserver.MetaSubscription])
			}
		}),
	},
	{
		Name: "no-subscription-id", Breaks: "mcp.listen.id", Only: ofListening, Over: both, Revisions: modern,
		Summary: "leaves the id of the subscription out of its updates",
		Apply:   testserver.Sent(resourceUpdate, func(params object) { params.Delete("_meta") }),
	},
	{
		Name: "ignores-filter", Breaks: "mcp.listen.filter", Only: ofListening, Over: both, Revisions: modern,
		Summary: "announces a change of its tools to every subscription",
		Apply: onCalling(testserver.ChangingTool, func(c *call, next handler) (object, error) {
			for _, subscription := range c.Server.Subscriptions() {
				subscription.Notify(toolsChanged, nil)
			}
			return next(c)
		}),
	},
	{
		Name: "endless-subscription", Breaks: "mcp.listen.cancel", Only: ofListening, Over: stdio, Revisions: modern,
		Summary: "goes on with a subscription that was cancelled",
		Apply:   ignoresCancellations,
	},
	{
		Name: "ends-subscriptions", Only: ofListening, Over: both, Unnamed: true, Revisions: modern,
		Summary: "ends its subscriptions with a result whenever one of its tools is called",
		Apply: beforeReporting(func(c *call) {
			for _, subscription := range c.Server.Subscriptions() {
				subscription.End()
			}
		}),
	},
	{
		Name: "drops-subscriptions", Breaks: "mcp.listen.closing", Given: []string{"ends-subscriptions"}, Unnamed: true, Revisions: modern,
		Summary: "closes the stream of a subscription without a word",
		Apply: onSending("", func(m *message, send func(*message)) {
			if m.Call == nil || m.Call.Method != "subscriptions/listen" {
				send(m)
			}
		}),
	},
}
