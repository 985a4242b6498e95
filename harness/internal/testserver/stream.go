package testserver

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// StreamKind says what carries a stream.
type StreamKind int

// The kinds of stream.
const (
	PostStream StreamKind = iota
	GetStream
	Stdout
)

// Event is a server-sent event, or on stdio a line with its Data.
type Event struct {
	ID, Name, Data, Comment string
	// Retry is in milliseconds.
	Retry int

	response bool
	status   int
	// cut ends the connection that reaches it first.
	cut bool
}

func (e Event) String() string {
	var text strings.Builder
	if e.Comment != "" {
		fmt.Fprintf(&text, ": %s\n", e.Comment)
	}
	if e.Name != "" {
		fmt.Fprintf(&text, "event: %s\n", e.Name)
	}
	if e.Retry != 0 {
		fmt.Fprintf(&text, "retry: %d\n", e.Retry)
	}
	if e.ID != "" {
		fmt.Fprintf(&text, "id: %s\n", e.ID)
	}
	if e.ID != "" || e.Data != "" {
		fmt.Fprintf(&text, "data: %s\n", strings.ReplaceAll(e.Data, "\n", "\ndata: "))
	}
	if text.Len() == 0 {
		return ""
	}
	return text.String() + "\n"
}

// Stream is the answer to a POST, a GET stream, or stdout. It keeps its events for resumption.
type Stream struct {
	Session *Session
	Kind    StreamKind

	number int
	// sink takes the events of a stream that is not an HTTP response.
	sink func(Event)
	// jsonOnly is for a client that accepts no event stream.
	jsonOnly bool
	opening  sync.Once

	mu     sync.Mutex
	events []Event
	// plain is the response, if it goes out as JSON.
	plain               *Event
	opened, held, ended bool
	// reader counts connections; only the latest gets events.
	reader, written int
	connected       bool
	changed         chan struct{}
}

func (s *Session) newStream(kind StreamKind, sink func(Event)) *Stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	stream := &Stream{Session: s, Kind: kind, number: len(s.streams) + 1, sink: sink, changed: make(chan struct{})}
	s.streams = append(s.streams, stream)
	return stream
}

// update changes the stream and wakes its reader.
func (s *Stream) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	if s.changed != nil {
		close(s.changed)
	}
	s.changed = make(chan struct{})
}

// Open begins an event stream now, in 2025-11-25 with its priming event.
func (s *Stream) Open() {
	if s.sink != nil || s.jsonOnly {
		return
	}
	s.opening.Do(func() {
		if s.resumable() && s.Session.Revision() == Rev20251125 {
			s.add(Event{})
		}
		s.update(func() { s.opened = true })
	})
}

func (s *Stream) resumable() bool {
	return s.Session.ID != "" && !s.Session.Server.config.NoEventIDs
}

// Write sends an event past the Outgoing hooks. One with data gets an id, if the stream has ids.
func (s *Stream) Write(event Event) {
	if s.sink != nil {
		s.sink(event)
		return
	}
	plain := false
	if event.response && (s.jsonOnly || event.status != 0 || s.Session.Server.config.PreferJSON) {
		s.update(func() {
			if plain = !s.opened && s.plain == nil; plain {
				s.plain = &event
			}
		})
	}
	if !plain && !s.jsonOnly {
		s.Open()
		s.add(event)
	}
}

func (s *Stream) add(event Event) {
	if s.resumable() && event.ID == "" && (event.Data != "" || event == Event{}) {
		s.update(func() {
			s.written++
			event.ID = fmt.Sprintf("%s-%d-%d", s.Session.ID[:8], s.number, s.written)
		})
	}
	for _, hook := range s.Session.Server.config.events {
		hook(s, &event)
	}
	s.update(func() {
		if !s.ended {
			s.events = append(s.events, event)
		}
	})
}

// Events returns what the stream has carried.
func (s *Stream) Events() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.events)
}

// Connected reports whether a client is reading the stream.
func (s *Stream) Connected() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.connected || s.sink != nil
}

// Disconnect closes the HTTP response after what has been written. The stream goes on, for a client that resumes it.
func (s *Stream) Disconnect() {
	s.Open()
	s.update(func() { s.events = append(s.events, Event{cut: true}) })
}

// Hold keeps the stream open after its response, until End.
func (s *Stream) Hold() { s.update(func() { s.held = true }) }

// End closes the stream for good, after what has been written.
func (s *Stream) End() { s.update(func() { s.ended = true }) }

// finish ends a POST's stream, whose requests have been handled.
func (s *Stream) finish() { s.update(func() { s.ended = s.ended || !s.held }) }
