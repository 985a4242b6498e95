package mcp

import (
	"hash/maphash"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// What a Traffic keeps of each revision.
const (
	keptEvents  = 20_000
	keptBytes   = 8 << 20
	keptMessage = 2 << 20
	// A result above this size is kept once, however often it is sent.
	keptRepeat = 2 << 10
)

// Side is the sender of a message.
type Side string

// The sides.
const (
	FromClient Side = "client"
	FromServer Side = "server"
)

// EventKind says what happened on the wire.
type EventKind int

// The kinds of Event.
const (
	// KindMessage is one JSON-RPC message.
	KindMessage EventKind = iota
	// KindJunk is a line, a stream event or a body that is no message. Raw holds its text.
	KindJunk
	// KindBlank is a stream event that carries only an id or a retry time.
	KindBlank
	// KindOpened is the status and headers of an HTTP answer.
	KindOpened
	// KindClosed is the end of an event stream or of stdout. From tells who ended it.
	KindClosed
)

// Stream is one HTTP answer, whether it is an event stream or not.
type Stream struct {
	// HTTPMethod and LastEventID are those of the request.
	HTTPMethod  string
	LastEventID string
	Status      int
	Header      http.Header
}

// HasEvents reports whether the answer is an event stream. A nil Stream, as on stdio, is none.
func (s *Stream) HasEvents() bool { return s != nil && mediaType(s.Header) == MediaStream }

// Event is one entry of a Traffic. It does not change once it is added.
type Event struct {
	Message
	Kind EventKind
	From Side
	// Connection is a number from Traffic.Connect: one session, one process, or one client without a session.
	Connection int
	Revision   Revision
	// Stream is nil on stdio, and for what the client sends.
	Stream *Stream
	// EventID and Retry are the id and retry fields of a stream event.
	EventID, Retry string
	// Request is the message of the other side that this belongs to: the one whose POST it answers, or else
	// the one that it names by id, progress token or subscription id. It is nil where the wire does not tell.
	Request *Event
	// Probe marks what the client got wrong on purpose, and all that belongs to it.
	Probe bool
	// Record is the exchange to cite. It is nil for what the client sends, and where Cut is set.
	Record *wire.Entry

	// Add fills in the rest.

	// Number is the place in the order of events, from 0.
	Number int
	Time   time.Time
	// Capabilities are what the client had declared: in initialize, or since 2026-07-28 in this very request.
	Capabilities jsontext.Value
	// Cut means that the content was left out, since it was too large or repeats an earlier
	// result. ID, Method and the error code remain, and a result reads {}.
	Cut bool
}

// Traffic is the ordered log of what clients and a server said to each other. It
// holds secrets. The zero value is ready to use, and a nil one keeps nothing.
type Traffic struct {
	mu          sync.Mutex
	count       int
	revisions   map[Revision]*shelf
	connections int
	// named finds a request by its id or its progress token.
	named    map[requestName]*Event
	declared map[int]jsontext.Value
}

// shelf holds the events of one revision.
type shelf struct {
	events  []*Event
	bytes   int
	results map[resultKey]bool
}

type requestName struct {
	connection int
	from       Side
	id, token  string
}

type resultKey struct {
	method, capabilities string
	probe                bool
	hash                 uint64
}

var resultSeed = maphash.MakeSeed()

// Connect returns the number of a new connection.
func (t *Traffic) Connect() int {
	if t == nil {
		return 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.connections++
	return t.connections
}

// Add appends an event, links it to its request, and returns it as kept. It keeps nothing once the revision is Full.
func (t *Traffic) Add(event Event) *Event {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := t.shelf(event.Revision)
	if len(kept.events) == keptEvents {
		return nil
	}
	event.Number, event.Time = t.count, time.Now()
	t.count++
	t.link(&event)
	kept.add(&event)
	return &event
}

// Events returns the events of one revision so far, in order.
func (t *Traffic) Events(revision Revision) []*Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.shelf(revision).events)
}

// Full reports whether later events of the revision were left out.
func (t *Traffic) Full(revision Revision) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.shelf(revision).events) == keptEvents
}

func (t *Traffic) shelf(revision Revision) *shelf {
	if t.revisions == nil {
		t.revisions, t.named, t.declared = map[Revision]*shelf{}, map[requestName]*Event{}, map[int]jsontext.Value{}
	}
	if t.revisions[revision] == nil {
		t.revisions[revision] = &shelf{results: map[resultKey]bool{}}
	}
	return t.revisions[revision]
}

func (t *Traffic) link(event *Event) {
	own := requestName{connection: event.Connection, from: event.From}
	if event.IsRequest() {
		for _, name := range own.of(event.Message) {
			t.named[name] = event
		}
	}
	if event.Request == nil {
		other := requestName{connection: event.Connection, from: FromClient}
		if event.From == FromClient {
			other.from = FromServer
		}
		if name, names := other.namedBy(event.Message); names {
			event.Request = t.named[name]
		}
	}
	event.Probe = event.Probe || (event.Request != nil && event.Request.Probe)

	switch fromClient := event.From == FromClient; {
	case fromClient && event.Method == "initialize":
		t.declared[event.Connection] = event.Param("capabilities").Clone()
	case fromClient && event.Revision.Modern():
		event.Capabilities = event.Param("_meta", MetaCapabilities).Clone()
		return
	case event.Request != nil && event.Revision.Modern():
		event.Capabilities = event.Request.Capabilities
		return
	}
	event.Capabilities = t.declared[event.Connection]
}

// of returns the names by which other messages can refer to a request.
func (n requestName) of(request Message) []requestName {
	byID, byToken := n, n
	byID.id = "=" + idText(request.ID)
	if token := request.Param("_meta", "progressToken"); token != nil {
		byToken.token = "=" + idText(token)
		return []requestName{byID, byToken}
	}
	return []requestName{byID}
}

// namedBy returns the name of the request that a message refers to, if it refers to one.
func (n requestName) namedBy(message Message) (requestName, bool) {
	subscription := message.Param("_meta", MetaSubscription)
	switch {
	case message.IsResponse():
		n.id = "=" + idText(message.ID)
	case subscription != nil:
		n.id = "=" + idText(subscription)
	case message.Method == "notifications/progress":
		n.token = "=" + idText(message.Param("progressToken"))
	default:
		return n, false
	}
	return n, true
}

func (s *shelf) add(event *Event) {
	// Small messages are always kept, and keptEvents bounds them.
	const small = 512
	size := len(event.Raw)
	if size > keptMessage || (size > small && s.bytes+size > keptBytes) || s.repeats(event) {
		event.cut()
	} else {
		s.bytes += size
		event.copy()
	}
	event.EventID, event.Retry = shortened(event.EventID), shortened(event.Retry)
	if event.Kind == KindOpened && !event.Stream.HasEvents() && event.Stream.Status == http.StatusOK {
		event.Record = nil // The message in the body has it, unless that is cut.
	}
	s.events = append(s.events, event)
}

func (s *shelf) repeats(event *Event) bool {
	if len(event.Result) <= keptRepeat || event.Request == nil {
		return false
	}
	key := resultKey{event.Request.Method, string(event.Capabilities), event.Probe, maphash.Bytes(resultSeed, event.Result)}
	known := s.results[key]
	s.results[key] = true
	return known
}

// copy lets go of the batch or the buffer around the message.
func (e *Event) copy() {
	if e.Raw = e.Raw.Clone(); e.Kind == KindMessage && e.Raw != nil {
		e.Message, _ = parseMessage(e.Raw)
	}
}

func (e *Event) cut() {
	outline := Message{Method: shortened(e.Method)}
	if e.ID != nil && len(e.ID) <= longestName {
		outline.ID = e.ID.Clone()
	}
	if e.Result != nil {
		outline.Result = jsontext.Value("{}")
	}
	if e.Error != nil {
		outline.Error = &Error{Code: e.Error.Code}
	}
	e.Message, e.Record, e.Cut = outline, nil, true
}
