package testserver

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
)

// Server serves HTTP through Handler, and stdio through ServeStdio.
type Server struct {
	config Config
	ctx    context.Context
	stop   context.CancelFunc

	mu            sync.Mutex
	catalogue     Catalogue
	sessions      map[string]*Session
	subscriptions []*Subscription
	tasks         []*task
}

// New returns the standard server, changed by the options.
func New(options ...Option) *Server {
	s := &Server{config: standardConfig(), sessions: map[string]*Session{}}
	s.config.Apply(options...)
	s.catalogue = s.config.Catalogue
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// Close ends all streams, requests and tasks.
func (s *Server) Close() { s.stop() }

// Sessions returns the sessions that have not ended.
func (s *Server) Sessions() []*Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.sessions))
}

// Session is a session over HTTP, or a stdio connection. An HTTP request outside any session gets
// one of its own, without an ID.
type Session struct {
	Server   *Server
	ID, User string

	ctx  context.Context
	stop context.CancelFunc
	// hungUp is closed when the client can send nothing more.
	hungUp chan struct{}

	mu           sync.Mutex
	revision     string
	capabilities Object
	initialized  bool
	logLevel     string
	subscribed   map[string]bool
	streams      []*Stream
	// running holds the client's requests, and waiting the server's, by the JSON of their ids.
	running  map[string]*Call
	waiting  map[string]chan Object
	requests int
}

func (s *Server) newSession(parent context.Context, user string) *Session {
	session := &Session{
		Server: s, User: user, logLevel: "info", hungUp: make(chan struct{}),
		subscribed: map[string]bool{}, running: map[string]*Call{}, waiting: map[string]chan Object{},
	}
	session.ctx, session.stop = context.WithCancel(parent)
	return session
}

// openSession starts a session that outlasts one request.
func (s *Server) openSession(user string) *Session {
	session := s.newSession(s.ctx, user)
	session.ID = rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[session.ID] = session
	return session
}

// Session returns the session with that id, or nil.
func (s *Server) Session(id string) *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[id]
}

// End ends the session, with its requests and streams.
func (s *Session) End() {
	s.Server.mu.Lock()
	defer s.Server.mu.Unlock()
	delete(s.Server.sessions, s.ID)
	s.stop()
}

// Revision is the one that initialize agreed on, or "".
func (s *Session) Revision() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision
}

// Streams returns the session's streams, the oldest first, also those that have ended.
func (s *Session) Streams() []*Stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.streams)
}

// Standalone returns the stream for messages that belong to no request: stdout, or the newest GET
// stream, by preference one that is being read. It is nil if there has been none.
func (s *Session) Standalone() *Stream {
	var found *Stream
	for _, stream := range s.Streams() {
		if stream.Kind != PostStream && (found == nil || stream.Connected() || !found.Connected()) {
			found = stream
		}
	}
	return found
}

// Notify sends a notification that belongs to no request.
func (s *Session) Notify(method string, params Object) {
	s.Send(s.Standalone(), Notification(method, params))
}

// Send sends any message through the Outgoing hooks.
func (s *Session) Send(stream *Stream, body Object) {
	s.Server.send(&Message{Body: body, Session: s, Stream: stream})
}

// Message is a message on its way to the client.
type Message struct {
	Body Object
	// Raw, if set, is sent instead of Body.
	Raw string
	// Call is the request that the message answers or belongs to, or nil.
	Call    *Call
	Session *Session
	// Stream is where it goes. If that is nil, it is lost.
	Stream *Stream
	// Status is the HTTP status of a response, if it is not 200.
	Status int
}

// Method is that of a request or notification, and "" for a response.
func (m *Message) Method() string { return m.Body.Text("method") }

// With returns another message for the same stream.
func (m *Message) With(body Object) *Message {
	return &Message{Body: body.Clone(), Call: m.Call, Session: m.Session, Stream: m.Stream}
}

// Succeed turns a response into one with this result.
func (m *Message) Succeed(result Object) {
	m.Body, m.Status = m.Call.response(result, nil).Body.Clone(), 0
}

func (s *Server) send(m *Message) {
	m.Body = m.Body.Clone()
	next := deliver
	for _, hook := range slices.Backward(s.config.outgoing) {
		after := next
		next = func(m *Message) { hook(m, after) }
	}
	next(m)
}

func deliver(m *Message) {
	event := Event{Data: m.Raw, response: m.Method() == "", status: m.Status}
	if m.Raw == "" {
		event.Data = Encode(m.Body)
	}
	if m.Stream != nil {
		m.Stream.Write(event)
	}
}

// HungUp is closed when a stdio client has closed its end.
func (s *Session) HungUp() <-chan struct{} { return s.hungUp }
