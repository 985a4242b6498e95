package planted

import (
	"example.com/mcpconform/harness/internal/testserver"
)

var ofLogging = []string{"mcp.log", "mcp.rpc.schema"}

var logFaults = []Fault{
	{
		Name: "undeclared-logging", Breaks: "mcp.log.capability", Only: ofLogging,
		Summary: "sends logs without the logging capability",
		Apply:   testserver.Declared(func(capabilities object) { capabilities.Delete("logging") }),
	},
	{
		Name: "log-level-warn", Breaks: "mcp.log.message", Only: ofLogging, Over: both,
		Summary: `calls the level of warnings "warn"`,
		Apply: testserver.Sent(logMessage, func(params object) {
			if params.Text("level") == "warning" {
				params["level"] = "warn"
			}
		}),
	},
	{
		Name: "log-without-data", Breaks: "mcp.log.message", Only: ofLogging,
		Summary: "puts the text of a log into a member named message",
		Apply: testserver.Sent(logMessage, func(params object) {
			params["message"] = params["data"]
			params.Delete("data")
		}),
	},
	{
		Name: "no-set-level", Breaks: "mcp.log.set-level", Only: ofLogging,
		Summary: "declares logging, but does not know logging/setLevel",
		Apply:   func(c *config) { delete(c.Methods, "logging/setLevel") },
	},
	{
		Name: "any-log-level", Breaks: "mcp.log.bad-level", Only: ofLogging,
		Summary: "takes a log level that does not exist",
		Apply: testserver.Errors(func(m *message) {
			if m.Call.Method == "logging/setLevel" || m.Call.Params.Has("_meta", testserver.MetaLogLevel) && m.Call.Method == "tools/list" {
				m.Succeed(object{})
			}
		}),
	},
	{
		Name: "ignores-log-level", Breaks: "mcp.log.threshold", Only: ofLogging, Over: both,
		Summary: "sends logs of every level, whichever was chosen",
		Apply: beforeReporting(func(c *call) {
			if c.LogLevel != "" {
				c.LogLevel = "debug"
			}
		}),
	},
	{
		Name: "logs-unasked", Breaks: "mcp.log.opt-in", Only: ofLogging, Over: both, Revisions: modern,
		Summary: "sends logs for a request that names no level",
		Apply: beforeReporting(func(c *call) {
			if c.LogLevel == "" {
				c.LogLevel = "info"
			}
		}),
	},
	{
		Name: "logs-on-subscription", Breaks: "mcp.log.stream", Only: []string{"mcp.listen"}, Revisions: modern,
		Summary: "sends logs to its subscriptions too",
		Apply: beforeReporting(func(c *call) {
			for _, subscription := range c.Server.Subscriptions() {
				subscription.Notify(logMessage, object{"level": "info", "data": "a report was asked for"})
			}
		}),
	},
	{
		Name: "logs-after-response", Breaks: "mcp.log.stream", Revisions: modern,
		Summary: "sends a log behind the response",
		Apply:   afterReporting(logMessage, func(*call) object { return object{"level": "info", "data": "done"} }),
	},
	{
		Name: "logs-the-token", Breaks: "mcp.log.secrets", TwoUsers: true, Revisions: ofEachEra,
		Summary: "logs the Authorization header",
		Apply:   beforeReporting(func(c *call) { c.Log("debug", object{"authorization": c.Header.Get("Authorization")}) }),
	},
	{
		Name: "logs-a-stack-trace", Breaks: "mcp.log.secrets", Revisions: ofEachEra,
		Summary: "logs a stack trace",
		Apply:   beforeReporting(func(c *call) { c.Log("error", "Error: no such row\n    at find (/srv/app/rows.js:12:7)") }),
	},
	{
		Name: "logs-any-data", Only: ofLogging, Over: both,
		Summary: "logs null, numbers, arrays and objects, without a logger",
		Apply: testserver.All(
			beforeReporting(func(c *call) {
				for _, data := range []any{nil, 0, []string{}, object{"token": "none given", "at": "10:30"}} {
					c.Log("info", data)
				}
			}),
			testserver.Sent(logMessage, func(params object) { params.Delete("logger") }),
		),
	},
	{
		Name: "logs-on-get-stream", Only: []string{"mcp.log", "mcp.sse"}, Revisions: nov25,
		Summary: "sends its logs on the GET stream",
		Apply:   onSending(logMessage, viaGET),
	},
}

func viaGET(m *message, send func(*message)) {
	m.Stream = m.Session.Standalone()
	send(m)
}

var ofProgress = []string{"mcp.progress", "mcp.rpc.schema"}

var progressFaults = []Fault{
	{
		Name: "progress-token-as-text", Breaks: "mcp.progress.token", Only: ofProgress, Over: both, Unnamed: true, Revisions: ofEachEra,
		Summary: "turns a progress token that is a number into a string",
		Apply: testserver.Sent(progressReport, func(params object) {
			if params.Text("progressToken") == "" {
				params["progressToken"] = testserver.Encode(params["progressToken"])
			}
		}),
	},
	{
		Name: "progress-unasked", Breaks: "mcp.progress.token", Only: ofProgress, Unnamed: true, Revisions: ofEachEra,
		Summary: "reports progress under the id of a request that has no token",
		Apply: beforeReporting(func(c *call) {
			if !c.Params.Has("_meta", "progressToken") {
				c.Params.Set(c.ID, "_meta", "progressToken")
			}
		}),
	},
	{
		Name: "progress-without-token", Breaks: "mcp.progress.token", Only: []string{"mcp.progress", "mcp.rpc.outgoing"}, Unnamed: true, Revisions: nov25,
		Summary: "leaves the token out of its progress",
		Apply:   testserver.Sent(progressReport, func(params object) { params.Delete("progressToken") }),
	},
	{
		Name: "progress-repeated", Breaks: "mcp.progress.increases", Only: ofProgress, Unnamed: true, Revisions: ofEachEra,
		Summary: "reports the same progress twice",
		Apply:   testserver.Sent(progressReport, func(params object) { params["progress"] = min(params.Number("progress"), 2) }),
	},
	{
		Name: "progress-after-response", Breaks: "mcp.progress.stops", Only: ofProgress, Over: both, Unnamed: true, Revisions: ofEachEra,
		Summary: "reports progress once more behind the response",
		Apply: afterReporting(progressReport, func(c *call) object {
			if token := c.Params.Get("_meta", "progressToken"); token != nil {
				return object{"progressToken": token, "progress": 100}
			}
			return nil
		}),
	},
	{
		Name: "progress-in-fractions", Only: ofProgress, Unnamed: true, Revisions: ofEachEra,
		Summary: "reports progress in fractions from below zero, with a message and no total",
		Apply: testserver.Sent(progressReport, func(params object) {
			params["progress"], params["message"] = params.Number("progress")/8-0.25, "working"
			params.Delete("total")
		}),
	},
	{
		Name: "no-progress", Only: []string{"mcp.progress", "mcp.cancel"}, Revisions: ofEachEra, Roles: slowForAWhile,
		Summary: "never reports progress",
		Apply:   neverSends(progressReport),
	},
}
