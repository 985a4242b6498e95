// Package sse cuts the event streams of the harness's own servers into events, as they are written.
// Those servers end their lines with LF.
package sse

import (
	"bytes"
	"mime"
	"net/http"
	"strings"
)

// IsStream reports whether the headers are those of an event stream.
func IsStream(header http.Header) bool {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return mediaType == "text/event-stream"
}

// Event is the text of one event, with the blank line that ends it.
type Event string

// Field returns the value of a field such as "id" or "data". Several lines of it are joined.
func (e Event) Field(name string) string {
	var values []string
	for line := range strings.SplitSeq(string(e), "\n") {
		if value, found := strings.CutPrefix(line, name+":"); found {
			values = append(values, strings.TrimPrefix(value, " "))
		}
	}
	return strings.Join(values, "\n")
}

// WithData returns the event with other data, and its other fields as they are.
func (e Event) WithData(data string) Event {
	var text strings.Builder
	for line := range strings.Lines(string(e)) {
		if line != "\n" && !strings.HasPrefix(line, "data:") {
			text.WriteString(line)
		}
	}
	return Event(text.String() + "data: " + strings.ReplaceAll(data, "\n", "\ndata: ") + "\n\n")
}

// Splitter collects what is written until it makes whole events. The zero value is ready to use.
type Splitter struct{ pending []byte }

// Add returns the events that the text completes.
func (s *Splitter) Add(text []byte) []Event {
	s.pending = append(s.pending, text...)
	var events []Event
	for {
		event, rest, found := bytes.Cut(s.pending, []byte("\n\n"))
		if !found {
			return events
		}
		events, s.pending = append(events, Event(event)+"\n\n"), rest
	}
}

// Rest returns the text after the last whole event.
func (s *Splitter) Rest() Event { return Event(s.pending) }
