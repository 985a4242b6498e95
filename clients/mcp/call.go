package mcp

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// messageOverhead makes a flood of tiny messages reach the size limit before it fills the memory.
const messageOverhead = 256

// Call is a request under way, a subscription, or a GET stream. Its methods may be used at the same time.
type Call struct {
	// client is a copy, so that the caller may change its own while this runs.
	client  *Client
	request *Request
	body    []byte
	// messages are those in body, and sent is the first of them in the Traffic.
	messages []Message
	sent     *Event
	probe    bool
	// held is set for Start, and not for Send.
	held bool
	// enough, if set, decides when the call is over in place of its responses.
	enough func(*Reply) bool
	ctx    context.Context
	hangUp context.CancelCauseFunc
	// detach keeps the end of the caller's context from ending ctx.
	detach func() bool

	mu        sync.Mutex
	changed   chan struct{}
	reply     *Reply
	awaited   []string
	size      int
	read      int
	cancelled bool
	over      bool
	err       error
}

// Start sends the request and returns without waiting for an answer. The call lasts until its
// response, Close, or the end of ctx. A GET or a subscriptions/listen has no time limit once it is open.
// On stdio the call gets the messages that name it, and unless it is a subscription those that name nothing.
func (c *Client) Start(ctx context.Context, request *Request) (*Call, error) {
	call, err := c.newCall(ctx, request)
	if err != nil {
		return nil, err
	}
	call.held = true
	c.transport.start(call)
	return call, nil
}

// Listen opens a GET stream, which resumes another if lastEventID is not empty.
func (c *Client) Listen(ctx context.Context, lastEventID string) (*Call, error) {
	request := c.Bodiless(http.MethodGet)
	request.Header.Set("Accept", MediaStream)
	if lastEventID != "" {
		request.Header.Set(headerLastEvent, lastEventID)
	}
	return c.Start(ctx, request)
}

func (c *Client) newCall(ctx context.Context, request *Request) (*Call, error) {
	body, err := request.Encode()
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	call := &Call{client: c.With(c.Capabilities, c.Handler), request: request, body: body, changed: make(chan struct{})}
	call.messages = ParseMessages(body)
	call.probe = c.irregular(request, call.messages)
	for _, message := range call.messages {
		if message.IsRequest() {
			call.awaited = append(call.awaited, idText(message.ID))
		}
	}
	if len(call.awaited) > 0 {
		c.shared().answers.renew()
	}
	call.ctx, call.hangUp = context.WithCancelCause(context.WithoutCancel(ctx))
	call.detach = context.AfterFunc(ctx, func() { call.hangUp(context.Cause(ctx)) })
	return call, nil
}

// Sent returns the request as it stands in the client's Traffic, or nil.
func (c *Call) Sent() *Event { return c.sent }

// Opened waits for the status and headers of the answer, and returns the reply so far.
func (c *Call) Opened(ctx context.Context) (*Reply, error) {
	return c.await(ctx, func() bool { return c.reply != nil })
}

// Wait waits for the response or the end of the stream, and returns as Send does. If ctx
// ends first, it returns the reply so far beside the cause, and the call goes on.
func (c *Call) Wait(ctx context.Context) (*Reply, error) {
	return c.await(ctx, func() bool { return false })
}

// Next waits for the next message, the response included. After the last it returns io.EOF, or why the call failed.
func (c *Call) Next(ctx context.Context) (message Message, err error) {
	found := false
	_, err = c.await(ctx, func() bool {
		if found = c.reply != nil && c.read < len(c.reply.Messages); found {
			message = c.reply.Messages[c.read]
			c.read++
		}
		return found
	})
	if !found && err == nil {
		err = io.EOF
	}
	return message, err
}

// Cancel cancels the request in the way of its revision: over HTTP since 2026-07-28 by closing the
// stream, else with notifications/cancelled. After the latter, the call goes on reading until Close.
func (c *Call) Cancel(ctx context.Context) error {
	c.mu.Lock()
	c.cancelled = true
	c.mu.Unlock()
	if c.client.Revision.Modern() && c.client.Process == nil {
		c.Close()
		return nil
	}
	_, err := c.client.Send(ctx, c.client.Notification("notifications/cancelled", Object{"requestId": c.request.ID}))
	return err
}

// Close stops reading without a word to the server. If the call was not over, it ends with wire.ErrHungUp.
func (c *Call) Close() {
	c.hangUp(wire.ErrHungUp)
	_, _ = c.Wait(context.Background())
}

// await calls ready under the lock.
func (c *Call) await(ctx context.Context, ready func() bool) (*Reply, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !ready() {
		switch {
		case c.over:
			return c.snapshot(), c.err
		case ctx.Err() != nil:
			return c.snapshot(), context.Cause(ctx)
		}
		changed := c.changed
		c.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		c.mu.Lock()
	}
	return c.snapshot(), nil
}

func (c *Call) snapshot() *Reply {
	if c.reply == nil {
		return nil
	}
	reply := *c.reply
	reply.Messages, reply.Junk = slices.Clip(reply.Messages), slices.Clip(reply.Junk)
	return &reply
}

// update changes the call under its lock, unless it is over, and wakes those who wait.
func (c *Call) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.over {
		return
	}
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *Call) finish(err error) { c.update(func() { c.end(err) }) }

// end needs the lock.
func (c *Call) end(err error) {
	c.detach()
	c.over, c.err = true, err
	if err == nil && c.reply != nil && c.enough == nil {
		c.reply.settle(c.ids())
	}
}

func (c *Call) ids() (ids []jsontext.Value) {
	for _, message := range c.messages {
		if message.IsRequest() {
			ids = append(ids, message.ID)
		}
	}
	return ids
}

// receive files one line or event, and ends the call if that was the last one awaited.
func (c *Call) receive(data []byte, messages []Message) {
	c.update(func() {
		if c.size += len(data) + messageOverhead*max(1, len(messages)); c.size > wire.DefaultMaxBody+messageOverhead {
			c.end(wire.ErrTooLarge)
			return
		}
		if messages == nil {
			c.reply.Junk = append(c.reply.Junk, string(data))
		}
		c.reply.Messages = append(c.reply.Messages, messages...)
		if c.complete(messages) {
			c.end(nil)
		}
	})
}

func (c *Call) complete(latest []Message) bool {
	if c.enough != nil {
		return c.enough(c.reply)
	}
	responded := false
	for _, message := range latest {
		if message.IsResponse() {
			id := idText(message.ID)
			responded, c.awaited = true, slices.DeleteFunc(c.awaited, func(other string) bool { return other == id })
		}
	}
	return responded && len(c.awaited) == 0 && c.request.HTTPMethod != http.MethodGet
}

func (c *Call) isOver() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.over
}

// lasting reports whether the call is meant to stay open.
func (c *Call) lasting() bool {
	return c.held && (c.request.HTTPMethod == http.MethodGet || c.request.Method == "subscriptions/listen")
}

// event begins an entry for the Traffic.
func (c *Call) event(from Side) Event {
	return Event{From: from, Connection: c.client.shared().connection, Revision: c.client.Revision, Probe: c.probe}
}

// logSent comes before the sending, so that nothing can answer a message that is not in the Traffic yet.
func (c *Call) logSent() {
	if len(c.body) > 0 {
		c.sent = c.client.shared().traffic.addAll(c.event(FromClient), c.body, c.messages)
	}
}

// addAll adds the messages of one line, event or body, or else its text as junk. It returns the first.
func (t *Traffic) addAll(event Event, data []byte, messages []Message) (first *Event) {
	if messages == nil {
		event.Kind, event.Raw = KindJunk, data
		return t.Add(event)
	}
	for i, message := range messages {
		event.Message = message
		if added := t.Add(event); i == 0 {
			first, event.EventID, event.Retry = added, "", ""
		}
	}
	return first
}
