package planted

import (
	"net/http"
	"slices"

	"example.com/mcpconform/harness/internal/testserver"
)

// streamFaults are about logging, progress, cancellation, event streams and change notifications.
var streamFaults = slices.Concat(logFaults, progressFaults, cancelFaults, overlapFaults, eventFaults, getFaults, changeFaults, listenFaults)

// ofEachEra is for trials that wait, in which the revisions with a handshake would all do the same.
var ofEachEra = slices.Concat(nov25, modern)

// ofStreams selects the checks that these faults are planted for.
var ofStreams = []string{
	"mcp.log", "mcp.progress", "mcp.cancel", "mcp.sse", "mcp.changed", "mcp.subscribe", "mcp.listen",
	"mcp.rpc.concurrent", "mcp.rpc.isolated", "mcp.http.response-accepted", "compat.http.get-blocks", "compat.http.get-stream",
}

const (
	logMessage     = "notifications/message"
	progressReport = "notifications/progress"
	cancellation   = "notifications/cancelled"
	resourceUpdate = "notifications/resources/updated"
	acknowledgment = "notifications/subscriptions/acknowledged"
	toolsChanged   = "notifications/tools/list_changed"
	// reportingTool is the standard server's quick, read-only tool that logs and reports progress.
	reportingTool = "report"
)

// onSending takes over the server's messages of one method.
func onSending(method string, hook func(m *message, send func(*message))) testserver.Option {
	return testserver.Outgoing(func(m *message, send func(*message)) {
		if m.Method() == method {
			hook(m, send)
		} else {
			send(m)
		}
	})
}

func neverSends(method string) testserver.Option {
	return onSending(method, func(*message, func(*message)) {})
}

// onCalling takes over the calls of one tool.
func onCalling(tool string, handle func(c *call, next handler) (object, error)) testserver.Option {
	return testserver.Method("tools/call", func(c *call, next handler) (object, error) {
		if c.Params.Text("name") == tool {
			return handle(c, next)
		}
		return next(c)
	})
}

// beforeReporting does something at the start of each call of the reporting tool.
func beforeReporting(do func(*call)) testserver.Option {
	return onCalling(reportingTool, func(c *call, next handler) (object, error) {
		do(c)
		return next(c)
	})
}

// afterReporting sends a notification right behind each response of the reporting tool.
func afterReporting(method string, params func(*call) object) testserver.Option {
	return onSending("", func(m *message, send func(*message)) {
		send(m)
		if m.Call != nil && m.Call.Params.Text("name") == reportingTool {
			if params := params(m.Call); params != nil {
				send(m.With(testserver.Notification(method, params)))
			}
		}
	})
}

// onHTTP takes over the HTTP requests that suit.
func onHTTP(suits func(*http.Request) bool, serve func(w http.ResponseWriter, r *http.Request, next http.Handler)) testserver.Option {
	return testserver.AroundHTTP(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if suits(r) {
				serve(w, r, next)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	})
}
