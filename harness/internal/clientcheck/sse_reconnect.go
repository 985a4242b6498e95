package clientcheck

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID: "client.sse.reconnect", HTTP: true,
	Situations: []*Situation{streamPaused},
	Judge:      resumption,
	Flaws: []Flaw{
		{Name: "never-resumes", Summary: "takes the end of a connection for the end of its stream", Wrap: rewritesField("id", "")},
		{
			Name: "resumes-from-start", Summary: "resumes from the first event id of a stream, and not the last",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if stream, resumes := strings.CutSuffix(r.Header.Get(lastEventID), "-2"); resumes {
					r.Header.Set(lastEventID, stream+"-1")
				}
			}),
		},
	},
})

const (
	lastEventID = "Last-Event-Id"
	// retryTime is above the second that clients wait by default, so that keeping to it is no accident.
	retryTime = 1500 * time.Millisecond
)

var streamPaused = &Situation{
	Name: "stream-paused", Summary: "closes the call's connection after two events with ids and `retry`, and responds when it is resumed",
	After: streamedCall, HTTP: true,
	TestServer: testserver.Events(func(stream *testserver.Stream, event *testserver.Event) {
		if stream.Kind == testserver.PostStream {
			event.Retry = int(retryTime.Milliseconds())
		}
	}),
	Call: func(c *testserver.Call) (testserver.Object, error) {
		c.Notify("notifications/message", logLine("The connection closes now."))
		c.Stream.Disconnect()
		return callDone(c)
	},
}

// pausedStream returns the call whose connection the server closed, its last event, and the first GET that resumes anything.
func (h *history) pausedStream() (call *exchange, last Event, resumed *exchange) {
	call = h.exchanges.calling("tools/call").first(func(e *exchange) bool { return len(e.Events) > 0 })
	if call == nil {
		return nil, Event{}, nil
	}
	resumed = h.all(rpc).after(call).first(func(e *exchange) bool { return e.RequestHeader.Get(lastEventID) != "" })
	return call, call.Events[len(call.Events)-1], resumed
}

func resumption(j *judge) {
	call, last, resumed := j.pausedStream()
	want := "a GET with Last-Event-ID: " + last.ID
	switch {
	case resumed != nil:
		sent := resumed.RequestHeader.Get(lastEventID)
		j.expect(resumed.Method == http.MethodGet && sent == last.ID, want, "a "+resumed.Method+" with "+sent, call, resumed)
		j.expectErrand("a response that comes on a resumed stream", resumed)
	case call != nil && j.Whole:
		j.broken(want, "none, from a client that "+j.Outcome, call)
	}
}

// rewritesField gives a field of every event another value, or with none turns it into a comment.
func rewritesField(name, value string) proxy.Wrapper {
	field, replacement := regexp.MustCompile(`(?m)^`+name+`:.*$`), ":"
	if value != "" {
		replacement = name + ": " + value
	}
	return editsEvents(func(_ *proxy.Request, text string) string { return field.ReplaceAllString(text, replacement) })
}
