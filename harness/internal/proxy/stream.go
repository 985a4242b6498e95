package proxy

import (
	"bytes"
	"context"
	"io"
	"iter"
	"net/http"
	"sync"

	"example.com/mcpconform/harness/internal/sse"
)

// Messages is a Fault.Wrap that sees each message from the MCP endpoint, whether it is a whole body
// or an event. What the hook returns is sent in its place: nothing, the message, or several. Several
// in place of a body make it an event stream.
func Messages(hook func(r *Request, message Body) []Body) func(next Server) Server {
	return After(MCPPath, func(r *Request, answer *Response) {
		switch {
		case answer.Events != nil:
			answer.Events = eachMessage(answer.Events, func(message Body) []Body { return hook(r, message) })
		case len(answer.Body) > 0:
			answer.replaceBody(r, hook(r, answer.Body))
		}
	})
}

func eachMessage(events iter.Seq[string], hook func(Body) []Body) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text := range events {
			event := sse.Event(text)
			if data := event.Field("data"); data != "" {
				text = asEvents(event, hook(Body(data)))
			}
			if !yield(text) {
				return
			}
		}
	}
}

// asEvents gives the last message the id of the original, so that a client which resumes from it has had them all.
func asEvents(original sse.Event, messages []Body) string {
	var text sse.Event
	for i, message := range messages {
		var event sse.Event
		if i == len(messages)-1 {
			event = original
		}
		text += event.WithData(string(message))
	}
	return string(text)
}

func (r *Response) replaceBody(request *Request, messages []Body) {
	if len(messages) > 1 && !request.Stdio {
		r.Header.Set("Content-Type", "text/event-stream")
		r.Body, r.Events = nil, func(yield func(string) bool) { yield(asEvents("", messages)) }
		return
	}
	lines := make([][]byte, len(messages))
	for i, message := range messages {
		lines[i] = message
	}
	r.Body = bytes.Join(lines, []byte("\n"))
}

// origin is the server behind the proxy, for the time of one request of a client.
type origin struct {
	handler http.Handler
	mu      sync.Mutex
	// streams end the event streams that were opened, also those that a fault left unread.
	streams []func()
}

func (o *origin) hangUp() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, end := range o.streams {
		end()
	}
}

// forward runs the handler until it has finished or begun an event stream. Reading the events runs it further.
func forward(r *Request) *Response {
	ctx, cancel := context.WithCancel(r.Context())
	request := r.Clone(ctx)
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(r.Body)), int64(len(r.Body))
	w := &answerWriter{header: http.Header{}}
	next, stop := iter.Pull(func(yield func(string) bool) {
		w.yield = yield
		r.upstream.handler.ServeHTTP(w, request)
		if rest := w.splitter.Rest(); rest != "" {
			yield(string(rest))
		}
	})
	if _, streaming := next(); !streaming {
		cancel()
		w.begin(http.StatusOK)
		return &w.response
	}
	r.upstream.mu.Lock()
	defer r.upstream.mu.Unlock()
	r.upstream.streams = append(r.upstream.streams, cancel, stop)
	return &Response{Status: w.response.Status, Header: w.response.Header, Events: func(yield func(string) bool) {
		for event, more := next(); more && yield(event); {
			event, more = next()
		}
	}}
}

// answerWriter collects a body. Of an event stream it yields "" once the headers are there, and then each event.
type answerWriter struct {
	header    http.Header
	response  Response
	streaming bool
	splitter  sse.Splitter
	yield     func(string) bool
}

func (w *answerWriter) Header() http.Header { return w.header }

func (w *answerWriter) begin(status int) (first bool) {
	if first = w.response.Status == 0; first {
		w.response.Status, w.response.Header = status, w.header.Clone()
	}
	return first
}

func (w *answerWriter) WriteHeader(status int) {
	if w.begin(status) && sse.IsStream(w.header) {
		w.streaming = true
		w.yield("")
	}
}

func (w *answerWriter) Flush() { w.WriteHeader(http.StatusOK) }

func (w *answerWriter) Write(p []byte) (int, error) {
	if w.WriteHeader(http.StatusOK); !w.streaming {
		w.response.Body = append(w.response.Body, p...)
		return len(p), nil
	}
	for _, event := range w.splitter.Add(p) {
		if !w.yield(string(event)) {
			return 0, io.ErrClosedPipe
		}
	}
	return len(p), nil
}
