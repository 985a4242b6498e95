package testserver

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// parse returns one message, or the members of a batch.
func parse(text []byte) (messages []Object, batch bool, failure *Error) {
	value, err := decode(text)
	if err != nil {
		return nil, false, badRequest(ParseError, "%v", err)
	}
	values, batch := value.([]any)
	if !batch {
		values = []any{value}
	}
	for _, value := range values {
		message, _ := value.(Object)
		messages = append(messages, message)
	}
	if len(messages) == 0 || slices.ContainsFunc(messages, malformed) {
		return messages, batch, badRequest(InvalidRequest, "the message is not JSON-RPC 2.0")
	}
	return messages, batch, nil
}

func malformed(message Object) bool {
	id, hasID := message["id"]
	switch {
	case message["jsonrpc"] != "2.0":
		return true
	case message.Text("method") == "":
		return message.Has("method") || !message.Has("result") && !message.Has("error")
	}
	return hasID && !legalID(id) || message.Has("params") && message.Object("params") == nil
}

func legalID(id any) bool {
	switch id.(type) {
	case string, json.Number:
		return true
	}
	return false
}

// refusal answers input that reaches no handler. It repeats the id of a single request.
func refusal(failure *Error, messages []Object) Object {
	body := Object{"jsonrpc": "2.0", "id": nil, "error": failure}
	if len(messages) == 1 && legalID(messages[0]["id"]) {
		body["id"] = messages[0]["id"]
	}
	return body
}

// isModern tells the eras apart by the message, and over HTTP by the version header too.
func (c *Config) isModern(message Object, header http.Header) bool {
	meta, method := message.Object("params", "_meta"), message.Text("method")
	switch {
	case !c.speaks(Rev20260728), slices.Contains(c.legacy(), meta.Text(MetaVersion)):
		return false
	case meta.Has(MetaVersion), meta.Has(MetaCapabilities):
		return true
	case method == "initialize":
		return false
	}
	return header.Get(versionHeader) == Rev20260728 || len(c.legacy()) == 0
}

// newCall makes a request known at once, so that a cancellation which follows it finds it.
func (s *Session) newCall(message Object, header http.Header, stream *Stream) *Call {
	c := &Call{
		Body: message, Method: message.Text("method"), ID: message["id"], Params: message.Object("params"),
		User: s.User, Header: header, Server: s.Server, Session: s, Stream: stream,
		modern: s.Server.config.isModern(message, header),
	}
	if c.Params == nil {
		c.Params = Object{}
	}
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	c.Revision, c.Capabilities, c.LogLevel = s.revision, s.capabilities.Clone(), s.logLevel
	if meta := c.Params.Object("_meta"); c.modern {
		c.Revision, c.Capabilities, c.LogLevel = Rev20260728, meta.Object(MetaCapabilities), meta.Text(MetaLogLevel)
	}
	if c.IsRequest() {
		s.running[Encode(c.ID)] = c
	}
	return c
}

// accept takes in one message or batch, and returns the work that may overlap with later input.
func (s *Session) accept(messages []Object, batch bool, header http.Header, stream *Stream) (work func()) {
	flush := func() {}
	if batch {
		stream, flush = gather(stream)
	}
	var requests []*Call
	for _, message := range messages {
		if c := s.newCall(message, header, stream); c.IsRequest() && (c.Method != "initialize" || header != nil) {
			requests = append(requests, c)
		} else {
			c.run()
		}
	}
	return func() {
		var group sync.WaitGroup
		for _, c := range requests {
			group.Go(c.run)
		}
		group.Wait()
		flush()
	}
}

// gather returns a stream that holds responses back, for flush to send as one array.
func gather(stream *Stream) (_ *Stream, flush func()) {
	var mu sync.Mutex
	var responses []string
	sink := func(event Event) {
		if !event.response {
			stream.Write(event)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		responses = append(responses, event.Data)
	}
	return &Stream{Session: stream.Session, Kind: stream.Kind, sink: sink}, func() {
		mu.Lock()
		defer mu.Unlock()
		if responses != nil {
			stream.Write(Event{Data: "[" + strings.Join(responses, ",") + "]", response: true})
		}
	}
}

func (c *Call) run() {
	key, next := Encode(c.ID), c.handle
	for _, hook := range c.Server.config.incoming {
		after := next
		next = func() { hook(c, after) }
	}
	next()
	c.Session.mu.Lock()
	defer c.Session.mu.Unlock()
	if c.Session.running[key] == c {
		delete(c.Session.running, key)
	}
}

func (c *Call) handle() {
	if !c.IsRequest() {
		c.Session.note(c)
		return
	}
	if err := c.validate(); err != nil {
		c.Respond(nil, err)
		return
	}
	c.Respond(c.Server.config.handler(c.Method)(c))
}

// note acts on a notification or a response.
func (s *Session) note(c *Call) {
	s.mu.Lock()
	ready := c.Method == "notifications/initialized" && !s.initialized
	s.initialized = s.initialized || ready
	switch c.Method {
	case "":
		if answer := s.waiting[Encode(c.ID)]; answer != nil {
			delete(s.waiting, Encode(c.ID))
			answer <- c.Body
		}
	case "notifications/cancelled":
		if request := s.running[Encode(c.Params["requestId"])]; request != nil {
			request.Cancel()
		}
	}
	s.mu.Unlock()
	if ready && c.Header == nil {
		s.Server.listening(c.Stream)
	}
}

func (s *Server) listening(stream *Stream) {
	for _, hook := range s.config.listening {
		hook(stream)
	}
}

func (c *Call) validate() error {
	switch {
	case c.modern:
		return c.validateModern()
	case c.Revision == "" && c.Method != "initialize" && c.Method != "ping":
		return badRequest(InvalidParams, "send initialize first, or name a revision in _meta")
	}
	return nil
}

func (c *Call) validateModern() error {
	meta := c.Params.Object("_meta")
	version := meta.Text(MetaVersion)
	switch {
	case version == "" || meta.Object(MetaCapabilities) == nil:
		return badRequest(InvalidParams, "_meta needs %s and %s", MetaVersion, MetaCapabilities)
	case c.Header != nil && c.Header.Get(versionHeader) != version:
		return badRequest(HeaderMismatch, "%s must be %q", versionHeader, version)
	case version != Rev20260728:
		return c.Server.unsupportedVersion(version)
	case meta.Has(MetaLogLevel) && !slices.Contains(logLevels, meta.Text(MetaLogLevel)):
		return Errorf(InvalidParams, "there is no such log level")
	case c.Header != nil:
		return c.validateHeaders()
	}
	return nil
}

func (s *Server) unsupportedVersion(requested string) *Error {
	err := badRequest(UnsupportedVersion, "this server speaks %s", strings.Join(s.config.Revisions, ", "))
	err.Data = Object{"supported": s.config.Revisions, "requested": requested}
	return err
}
