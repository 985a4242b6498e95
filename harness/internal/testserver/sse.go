package testserver

import (
	"context"
	"io"
	"net/http"
	"strings"
)

// await waits until it is known how a POST is answered: as JSON, with events, or with nothing.
func (s *Stream) await(ctx context.Context) (plain *Event, opened bool) {
	for {
		s.mu.Lock()
		plain, opened = s.plain, s.opened
		ended, changed := s.ended, s.changed
		s.mu.Unlock()
		if plain != nil || opened || ended || !s.wait(ctx, changed) {
			return plain, opened
		}
	}
}

func (s *Stream) wait(ctx context.Context, changed <-chan struct{}) bool {
	select {
	case <-changed:
		return true
	case <-ctx.Done():
	case <-s.Session.ctx.Done():
	}
	return false
}

// serve writes the events from an index on, until the stream ends or another connection takes it over.
func (s *Stream) serve(ctx context.Context, w http.ResponseWriter, from int) {
	var reader int
	s.update(func() {
		s.reader++
		reader, s.connected = s.reader, true
	})
	defer s.update(func() { s.connected = s.connected && s.reader != reader })
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no")
	for {
		text, changed := s.unread(reader, &from)
		if _, err := io.WriteString(w, text); err != nil || changed == nil {
			return
		}
		if http.NewResponseController(w).Flush() != nil || !s.wait(ctx, changed) {
			return
		}
	}
}

// unread takes the events that a connection has yet to write. The channel is nil if they are its last.
func (s *Stream) unread(reader int, from *int) (string, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reader != reader {
		return "", nil
	}
	var text strings.Builder
	for ; *from < len(s.events); *from++ {
		event := &s.events[*from]
		if event.cut {
			event.cut = false
			return text.String(), nil
		}
		text.WriteString(event.String())
	}
	if s.ended {
		return text.String(), nil
	}
	return text.String(), s.changed
}
