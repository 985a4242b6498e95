package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/mcpconform/clients/wire"
)

// Media types of an answer.
const (
	MediaJSON   = "application/json"
	MediaStream = "text/event-stream"
)

const (
	headerLastEvent = "Last-Event-Id"
	// maxResumptions bounds how often one request picks up a stream that the server closed early.
	maxResumptions = 10
	// longestRetry caps the pause that a server may ask for before a stream is resumed.
	longestRetry = 3 * time.Second
)

// Linger is how long a client with a Traffic reads on after the response, to see what else the stream brings.
const Linger = time.Second

// streamable is the Streamable HTTP transport.
type streamable struct {
	url    string
	client *http.Client
	// staysOpen is set once a stream has outlasted Linger. Later ones are closed at their response.
	staysOpen atomic.Bool
	// running holds each *Call that is still being read.
	running sync.Map
}

// MediaType returns the Content-Type of the answer without its parameters.
func (r *Reply) MediaType() string { return mediaType(r.Header) }

func mediaType(header http.Header) string {
	media, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return media
}

func (s *streamable) start(call *Call) {
	call.logSent()
	s.running.Store(call, nil)
	header := call.request.Header.Clone()
	go func() {
		defer s.running.Delete(call)
		defer call.hangUp(wire.ErrHungUp)
		reader := &answerReader{transport: s, call: call, retry: time.Second}
		call.finish(reader.run(header))
	}()
}

// hangUp closes every stream that is still open.
func (s *streamable) hangUp() {
	for key := range s.running.Range {
		if call, ok := key.(*Call); ok {
			call.Close()
		}
	}
}

// answerReader reads the HTTP answers to one call: the first, and those that resume its stream.
type answerReader struct {
	transport *streamable
	call      *Call
	// event is what the events of the current answer have in common.
	event  Event
	lastID string
	retry  time.Duration
	// mute is set once an answer to the server has been lost.
	mute bool
}

func (r *answerReader) log(kind EventKind, from Side) {
	event := r.event
	event.Kind, event.From = kind, from
	r.traffic().Add(event)
}

func (r *answerReader) traffic() *Traffic { return r.call.client.shared().traffic }

func (r *answerReader) open(method string, header http.Header, body []byte) (*http.Response, error) {
	ctx := r.call.ctx
	if r.call.lasting() {
		ctx = wire.Lasting(ctx)
	}
	res, err := wire.Open(ctx, r.transport.client, wire.Request{Method: method, URL: r.transport.url, Header: header, Body: body})
	if err != nil {
		return nil, err
	}
	r.event = r.call.event(FromServer)
	r.event.Request, r.event.Record = r.call.sent, wire.EntryOf(res)
	r.event.Stream = &Stream{HTTPMethod: method, LastEventID: header.Get(headerLastEvent), Status: res.StatusCode, Header: res.Header}
	r.log(KindOpened, FromServer)
	return res, nil
}

func (r *answerReader) run(header http.Header) error {
	call, method := r.call, r.call.request.HTTPMethod
	res, err := r.open(method, header, call.body)
	if err != nil {
		return err
	}
	defer func() { _ = res.Body.Close() }()
	reply := &Reply{Status: res.StatusCode, Header: res.Header, Record: r.event.Record}
	if reply.MediaType() != MediaStream {
		if reply.Body, err = io.ReadAll(res.Body); err != nil {
			return fmt.Errorf("read the answer: %w", err)
		}
		if reply.Body, reply.Messages = readMessages(reply.Body); len(reply.Body) > 0 {
			r.traffic().addAll(r.event, reply.Body, reply.Messages)
		}
		call.update(func() { call.reply = reply })
		return nil
	}
	call.update(func() { call.reply = reply })
	if method != http.MethodPost && !call.held {
		// The stream of a GET has no end, so Send returns only its status and headers.
		r.log(KindClosed, FromClient)
		return nil
	}
	if call.request.Method == "initialize" {
		call.client.SessionID = res.Header.Get(HeaderSession)
	}
	if err := r.follow(res.Body, header); err != nil {
		return fmt.Errorf("read the event stream: %w", err)
	}
	return nil
}

// follow reads a stream up to the response. A server may close it after an
// event with an id, and then expects a GET with Last-Event-ID.
func (r *answerReader) follow(source io.Reader, header http.Header) error {
	err := r.read(source)
	for attempt := 0; r.resumable(err); attempt++ {
		if attempt == maxResumptions {
			return fmt.Errorf("%w: the stream was resumed %d times", wire.ErrTimeout, maxResumptions)
		}
		select {
		case <-time.After(r.retry):
		case <-r.call.ctx.Done():
			return context.Cause(r.call.ctx)
		}
		header.Set(headerLastEvent, r.lastID)
		if session := r.call.client.SessionID; r.call.request.Method == "initialize" && session != "" {
			header.Set(HeaderSession, session)
		}
		res, openErr := r.open(http.MethodGet, header, nil)
		if openErr != nil {
			return openErr
		}
		err = r.read(res.Body)
		_ = res.Body.Close()
		if res.StatusCode != http.StatusOK {
			break
		}
	}
	return err
}

func (r *answerReader) resumable(err error) bool {
	call := r.call
	call.mu.Lock()
	defer call.mu.Unlock()
	waiting := !call.over && !call.cancelled && len(call.awaited) > 0 && !slices.ContainsFunc(call.reply.Messages, Message.IsResponse)
	return err == nil && waiting && r.lastID != "" && !call.lasting() && !call.client.Revision.Modern()
}

// read takes events until the stream ends, or for a moment beyond the end of the call.
func (r *answerReader) read(source io.Reader) error {
	events := newEventScanner(source)
	var linger *time.Timer
	for event := range events.all {
		r.dispatch(event)
		if linger != nil || !r.call.isOver() {
			continue
		}
		if r.traffic() == nil || r.transport.staysOpen.Load() {
			r.log(KindClosed, FromClient)
			return nil
		}
		linger = time.AfterFunc(Linger, func() {
			r.transport.staysOpen.Store(true)
			r.call.hangUp(wire.ErrHungUp)
		})
	}
	if linger != nil {
		linger.Stop()
	}
	err := events.Err()
	if r.call.ctx.Err() != nil || errors.Is(err, wire.ErrTimeout) || errors.Is(err, wire.ErrTooLarge) {
		r.log(KindClosed, FromClient)
	} else {
		r.log(KindClosed, FromServer)
	}
	return err
}

func (r *answerReader) dispatch(received streamEvent) {
	event := r.event
	event.EventID, event.Retry = received.id, received.retry
	if received.hasID {
		r.lastID = received.id
	}
	if pause, ok := received.pause(); ok {
		r.retry = min(pause, longestRetry)
	}
	if !received.carriesMessage() {
		if received.id != "" || received.retry != "" {
			event.Kind = KindBlank
			r.traffic().Add(event)
		}
		return
	}
	data, messages := readMessages(received.data)
	r.traffic().addAll(event, data, messages)
	for _, message := range messages {
		r.react(message)
	}
	r.call.receive(data, messages)
}

// react leaves unanswered what the stream of an answer asks, or there might be no end.
func (r *answerReader) react(message Message) {
	client := r.call.client
	if r.call.request.isAnswer || (r.mute && message.IsRequest()) {
		return
	}
	switch answer := client.react(r.call.ctx, message); {
	case answer == nil:
	case client.Handler == nil:
		r.mute = answer() != nil
	default:
		// A handler may take its time, and the stream may bring a cancellation meanwhile.
		go func() { _ = answer() }()
	}
}
