package testserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Call is one message from the client, and what its handler needs to answer it.
type Call struct {
	// Body is the whole message. Method is "" for a response, and ID is nil for a notification.
	Body   Object
	Method string
	ID     any
	// Params is never nil.
	Params Object
	// Revision, Capabilities and LogLevel come from the session, or in 2026-07-28 from _meta.
	Revision     string
	Capabilities Object
	LogLevel     string
	User         string
	// Header is nil on stdio.
	Header  http.Header
	Server  *Server
	Session *Session
	// Stream carries the response, and what precedes it.
	Stream *Stream

	modern bool
	ctx    context.Context
	cancel context.CancelFunc
	// answers are those of earlier rounds.
	answers Object
	// task is set if the call runs as one.
	task *task
}

// Modern reports whether the message follows 2026-07-28.
func (c *Call) Modern() bool { return c.modern }

// IsRequest is false for notifications and responses.
func (c *Call) IsRequest() bool { return c.Method != "" && c.ID != nil }

// Context ends when the request is cancelled, or its session ends.
func (c *Call) Context() context.Context { return c.ctx }

// Cancel stops the request. Nothing more is sent for it.
func (c *Call) Cancel() { c.cancel() }

// Arguments are those of a tool or prompt.
func (c *Call) Arguments() Object { return c.Params.Object("arguments") }

// Send sends any message on the request's stream, through the Outgoing hooks.
func (c *Call) Send(body Object) {
	c.send(&Message{Body: body, Call: c, Session: c.Session, Stream: c.Stream})
}

func (c *Call) send(m *Message) {
	if c.ctx.Err() == nil {
		c.Server.send(m)
	}
}

// Notify sends a notification on the request's stream.
func (c *Call) Notify(method string, params Object) { c.Send(Notification(method, params)) }

// Progress reports progress, if the request asked for it.
func (c *Call) Progress(progress, total float64) {
	if token := c.Params.Get("_meta", "progressToken"); token != nil && c.task == nil {
		c.Notify("notifications/progress", Object{"progressToken": token, "progress": progress, "total": total})
	}
}

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// Log sends a log message, if the client wants that level.
func (c *Call) Log(level string, data any) {
	threshold := slices.Index(logLevels, c.LogLevel)
	if c.offers("logging") && c.task == nil && threshold >= 0 && slices.Index(logLevels, level) >= threshold {
		c.Notify("notifications/message", Object{"level": level, "logger": "testserver", "data": data})
	}
}

// Sleep waits, with the event stream open. It returns an error if the request is cancelled first.
func (c *Call) Sleep(duration time.Duration) error {
	if !c.Server.config.PreferJSON && c.task == nil {
		c.Stream.Open()
	}
	select {
	case <-time.After(duration):
		return nil
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

// Request sends a request on the call's stream, whatever the revision and capabilities, and returns
// the client's result. An error from the client is an *Error.
func (c *Call) Request(method string, params Object) (Object, error) {
	session, answer := c.Session, make(chan Object, 1)
	body := Notification(method, params)
	session.mu.Lock()
	session.requests++
	body["id"] = fmt.Sprint("server-", session.requests)
	session.waiting[Encode(body["id"])] = answer
	session.mu.Unlock()
	c.Send(body)
	select {
	case response := <-answer:
		if response.Has("error") {
			return nil, Errorf(int(response.Number("error", "code")), "%s", response.Text("error", "message"))
		}
		return response.Object("result"), nil
	case <-session.hungUp:
		return nil, errors.New("the client has left")
	case <-c.ctx.Done():
		return nil, c.ctx.Err()
	}
}

// Respond sends the response, with what every result needs in the revision.
func (c *Call) Respond(result Object, err error) { c.send(c.response(result, err)) }

func (c *Call) response(result Object, err error) *Message {
	m := &Message{Body: Object{"jsonrpc": "2.0", "id": c.ID}, Call: c, Session: c.Session, Stream: c.Stream}
	if interim, ok := errors.AsType[*inputRequiredError](err); ok {
		result, err = interim.result, nil
	}
	if err != nil {
		failure := asError(err)
		m.Body["error"], m.Status = failure, failure.Status
		return m
	}
	if result = result.Clone(); result == nil {
		result = Object{}
	}
	if c.modern {
		if !result.Has("resultType") {
			result["resultType"] = "complete"
		}
		result.Set(serverInfo(), "_meta", MetaServerInfo)
	}
	m.Body["result"] = result
	return m
}

func asError(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	return Errorf(InternalError, "%v", err)
}

// offers reports whether the server has a capability.
func (c *Call) offers(path ...string) bool { return c.Server.offers(path...) }

func (s *Server) offers(path ...string) bool {
	value := s.config.Capabilities.Get(path...)
	return value != nil && value != false
}
