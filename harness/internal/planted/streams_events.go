package planted

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/harness/internal/testserver"
)

type (
	stream = testserver.Stream
	event  = testserver.Event
)

var (
	ofEvents = []string{"mcp.sse"}
	polling  = []string{"polls"}
	june25   = []string{testserver.Rev20250618}
)

// eventFaults are about the streams that answer a POST.
var eventFaults = []Fault{
	{
		Name: "stream-without-response", Breaks: "mcp.sse.response", Unnamed: true, Revisions: slices.Concat(june25, nov25),
		Summary: "ends the stream of one tool without its response",
		Apply: testserver.All(
			func(c *config) { c.NoEventIDs = true },
			beforeReporting(func(c *call) {
				c.Progress(0, 3)
				c.Cancel()
			}),
		),
	},
	{
		Name: "stream-stays-open", Breaks: "mcp.sse.ends", Unnamed: true, Revisions: nov25,
		Summary: "keeps a stream open after its response",
		Apply:   beforeReporting(func(c *call) { c.Stream.Hold() }),
	},
	{
		Name: "progress-on-wrong-stream", Breaks: "mcp.sse.related", Revisions: nov25,
		Summary: "sends progress on the stream of another running call",
		Apply:   onSending(progressReport, viaAnotherCall),
	},
	{
		Name: "change-on-request-stream", Breaks: "mcp.sse.related", Only: []string{"mcp.listen"}, Unnamed: true, Revisions: modern,
		Summary: "announces a change on the stream of a request for a list",
		Apply: testserver.Method("tools/list", func(c *call, next handler) (object, error) {
			c.Notify(toolsChanged, nil)
			return next(c)
		}),
	},
	{
		Name: "event-ids-restart", Breaks: "mcp.sse.event-ids", Unnamed: true,
		Summary: "counts event ids from 1 on every stream",
		Apply:   testserver.Events(func(_ *stream, e *event) { e.ID = e.ID[strings.LastIndex(e.ID, "-")+1:] }),
	},
	{
		Name: "no-priming-event", Breaks: "mcp.sse.priming", Only: ofEvents, Unnamed: true, Revisions: nov25,
		Summary: "gives its events ids, but opens no stream with an empty one",
		Apply: testserver.Events(func(_ *stream, e *event) {
			if e.Data == "" {
				*e = event{}
			}
		}),
	},
	{
		Name: "polls", Only: ofStreams, Unnamed: true, Revisions: nov25,
		Summary: "closes the connection of a call early, and delivers the rest when the stream is resumed",
		Apply: beforeReporting(func(c *call) {
			if c.Revision == testserver.Rev20251125 {
				c.Stream.Write(event{Retry: 10})
				c.Stream.Disconnect()
			}
		}),
	},
	{
		Name: "polls-without-retry", Breaks: "mcp.sse.retry", Given: polling, Unnamed: true, Revisions: nov25,
		Summary: "closes a connection early without saying when to come back",
		Apply:   testserver.Events(func(_ *stream, e *event) { e.Retry = 0 }),
	},
	{
		Name: "replays-all-streams", Breaks: "mcp.sse.resume-own", Unnamed: true, Revisions: nov25,
		Summary: "replays the later events of every stream of the session",
		Apply: replaysFromOneLog(func(asker string, resumed, other *stream) bool {
			return resumed.Session.ID == asker && other.Session.ID == asker
		}),
	},
	{
		Name: "replays-to-any-session", Breaks: "mcp.sse.resume-own", Unnamed: true, Revisions: nov25,
		Summary: "replays a stream to any session that knows one of its event ids",
		Apply:   replaysFromOneLog(func(_ string, resumed, other *stream) bool { return resumed == other }),
	},
	{
		Name: "streams-named-by-id", Breaks: "mcp.sse.resume-own", Unnamed: true, Revisions: nov25,
		Summary: "stores the streams of all sessions under the ids of their requests",
		Apply: replaysFromOneLog(func(asker string, resumed, other *stream) bool {
			return resumed.Session.ID == asker && answeredID(resumed) == answeredID(other)
		}),
	},
	{
		Name: "only-stateless", Only: ofStreams, Unnamed: true,
		Summary: "speaks only 2026-07-28",
		Apply:   func(c *config) { c.Revisions = modern },
	},
	{
		Name: "refuses-last-event-id", Breaks: "mcp.sse.no-resume", Given: []string{"only-stateless"}, Revisions: modern,
		Summary: "refuses a request with Last-Event-ID",
		Apply: onHTTP(resumes, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(w, "streams cannot be resumed", http.StatusBadRequest)
		}),
	},
	{
		Name: "lets-proxies-buffer", Breaks: "mcp.sse.unbuffered", Unnamed: true, Revisions: modern,
		Summary: "sends event streams without X-Accel-Buffering",
		Apply: onHTTP(isPOST, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(&streamWriter{ResponseWriter: w, before: func() { w.Header().Del("X-Accel-Buffering") }}, r)
		}),
	},
	{
		Name: "pings-during-calls", Only: ofStreams, Over: both, Unnamed: true, Revisions: nov25,
		Summary: "pings the client during a call, and waits for the answer",
		Apply: beforeReporting(func(c *call) {
			if !c.Modern() {
				_, _ = c.Request("ping", nil)
			}
		}),
	},
	{
		Name: "answers-responses", Breaks: "mcp.http.response-accepted", Given: []string{"pings-during-calls"}, Unnamed: true, Revisions: nov25,
		Summary: "answers the client's response with 200 and an event stream",
		Apply: testserver.Incoming(func(c *call, next func()) {
			if next(); c.Method == "" {
				c.Stream.Open()
			}
		}),
	},
	{
		Name: "chatty-streams", Only: ofStreams, Revisions: ofEachEra,
		Summary: "names its events, and sends comments between them",
		Apply:   testserver.Events(func(_ *stream, e *event) { e.Name, e.Comment = "message", "still here" }),
	},
	{
		Name: "streams-only-at-need", Only: ofStreams, Revisions: nov25,
		Summary: "answers with JSON where it can, without sessions, a GET stream or event ids",
		Apply: testserver.All(
			func(c *config) { c.PreferJSON, c.NoSessions, c.NoGET, c.NoEventIDs = true, true, true, true },
			testserver.Without("logging"), withoutChangeNotifications,
		),
	},
}

var getFaults = []Fault{
	{
		Name: "broadcasts", Breaks: "mcp.sse.no-broadcast", Revisions: nov25,
		Summary: "sends each change notification on every GET stream of the session",
		Apply: testserver.Outgoing(func(m *message, send func(*message)) {
			if m.Call != nil || m.Stream == nil || m.Stream.Kind != testserver.GetStream {
				send(m)
				return
			}
			for _, other := range m.Session.Streams() {
				if other.Kind == testserver.GetStream {
					send(&message{Body: m.Body, Session: m.Session, Stream: other})
				}
			}
		}),
	},
	{
		Name: "responses-on-get-stream", Breaks: "mcp.sse.get-no-response", Unnamed: true, Revisions: nov25,
		Summary: "repeats its responses on the GET stream",
		Apply: onSending("", func(m *message, send func(*message)) {
			viaGET(m.With(m.Body), send)
			send(m)
		}),
	},
	{
		Name: "get-without-headers", Breaks: "compat.http.get-stream", Only: []string{"compat.http.get-blocks"}, Revisions: june25,
		Summary: "sends no headers for GET until its first event",
		Apply: onHTTP(listens, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(&streamWriter{ResponseWriter: w, lazy: true}, r)
		}),
	},
	{
		Name: "get-ends-at-once", Breaks: "compat.http.get-stream", Only: []string{"compat.http.get-blocks"}, Revisions: nov25,
		Summary: "ends each GET stream as soon as it is open",
		Apply:   testserver.Listening((*stream).End),
	},
	{
		Name: "get-blocks-requests", Breaks: "compat.http.get-blocks", Only: []string{"compat.http.get-stream"}, Revisions: nov25,
		Summary: "answers no request while a GET stream is open",
		Apply: func(c *config) {
			var busy sync.RWMutex
			c.Apply(
				onHTTP(listens, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					busy.Lock()
					defer busy.Unlock()
					next.ServeHTTP(w, r)
				}),
				onHTTP(isPOST, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					busy.RLock()
					defer busy.RUnlock()
					next.ServeHTTP(w, r)
				}),
			)
		},
	},
	{
		Name: "one-get-stream", Only: ofStreams, Revisions: nov25,
		Summary: "ends a session's GET stream when the client opens another",
		Apply: testserver.Listening(func(newest *stream) {
			for _, older := range newest.Session.Streams() {
				if older == newest {
					return
				}
				if older.Kind == testserver.GetStream {
					older.End()
				}
			}
		}),
	},
}

func isPOST(r *http.Request) bool { return r.Method == http.MethodPost }

func resumes(r *http.Request) bool { return r.Header.Get("Last-Event-ID") != "" }

func listens(r *http.Request) bool { return r.Method == http.MethodGet && !resumes(r) }

// streamWriter calls before ahead of each write. If it is lazy, it sends nothing until there is a body.
type streamWriter struct {
	http.ResponseWriter
	before func()
	lazy   bool
}

func (w *streamWriter) Write(data []byte) (int, error) {
	if w.before != nil {
		w.before()
	}
	w.lazy = w.lazy && len(data) == 0
	return w.ResponseWriter.Write(data)
}

func (w *streamWriter) Flush() {
	if !w.lazy {
		_ = http.NewResponseController(w.ResponseWriter).Flush()
	}
}

func viaAnotherCall(m *message, send func(*message)) {
	streams := m.Session.Streams()
	at := slices.IndexFunc(streams, func(s *stream) bool { return s != m.Stream && s.Kind == testserver.PostStream && s.Connected() })
	if at >= 0 {
		m.Stream = streams[at]
	}
	send(m)
}

// answeredID returns the id in the last event of a stream.
func answeredID(s *stream) string {
	var response struct {
		ID jsontext.Value `json:"id"`
	}
	events := s.Events()
	_ = json.Unmarshal([]byte(events[len(events)-1].Data), &response) // An event without data has none.
	return string(response.ID)
}

// replaysFromOneLog keeps all events together, and replays the later ones of each stream that suits
// the asking session.
func replaysFromOneLog(suits func(asker string, resumed, other *stream) bool) testserver.Option {
	type stored struct {
		event
		stream *stream
	}
	return func(c *config) {
		var mu sync.Mutex
		var log []stored
		c.Apply(testserver.Events(func(s *stream, e *event) {
			mu.Lock()
			defer mu.Unlock()
			log = append(log, stored{*e, s})
		}), onHTTP(resumes, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			mu.Lock()
			events := slices.Clone(log)
			mu.Unlock()
			at := slices.IndexFunc(events, func(e stored) bool { return e.ID == r.Header.Get("Last-Event-ID") })
			if at < 0 {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			for _, later := range events[at+1:] {
				if suits(r.Header.Get("Mcp-Session-Id"), events[at].stream, later.stream) {
					_, _ = io.WriteString(w, later.String())
				}
			}
		}))
	}
}
