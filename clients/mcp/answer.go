package mcp

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// maxAnswers is how many requests of the server are answered after each of ours. Beyond that, one a second is.
const maxAnswers = 10

// Handler answers a request of the server, or an entry of inputRequests, which has no ID. With
// neither a result nor an error, ping gets its empty result and anything else error -32601.
// It runs in a goroutine of its own. If the server cancels the request, ctx ends and nothing is answered.
type Handler func(ctx context.Context, asked Message) (result Object, refusal *Error)

// allowance keeps a server from making the client flood it.
type allowance struct {
	mu     sync.Mutex
	spent  int
	latest time.Time
}

func (a *allowance) renew() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent = 0
}

func (a *allowance) take() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.spent >= maxAnswers && time.Since(a.latest) < time.Second {
		return false
	}
	a.spent, a.latest = a.spent+1, time.Now()
	return true
}

func (c *Client) handle(ctx context.Context, asked Message) (result Object, refusal *Error) {
	if c.Handler != nil {
		result, refusal = c.Handler(ctx, asked)
	}
	switch {
	case refusal != nil:
		return nil, refusal
	case result != nil:
		return result, nil
	case asked.Method == "ping":
		return Object{}, nil
	}
	return nil, &Error{Code: CodeMethodNotFound, Message: "Method not found"}
}

// react deals with a request or a notification of the server. It returns the work of answering, if there is any.
func (c *Client) react(ctx context.Context, message Message) (answer func() error) {
	handling := &c.shared().handling
	if message.Method != "" && message.ID == nil {
		if message.Method == "notifications/cancelled" {
			handling.cancel(idText(message.Param("requestId")))
		}
		if c.Notify != nil {
			c.Notify(message)
		}
	}
	if !message.IsRequest() || c.Revision.Modern() || len(message.ID) > longestName || !c.shared().answers.take() {
		return nil
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	release := handling.add(idText(message.ID), cancel)
	return func() error {
		defer release()
		return c.answer(ctx, message)
	}
}

// handlers holds the means to stop the work on each request of the server.
type handlers struct {
	mu    sync.Mutex
	stops map[string]*context.CancelFunc
}

// add returns what to call when the work is done. That spares a later request, should the server use the id again.
func (h *handlers) add(id string, stop context.CancelFunc) (release func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stops == nil {
		h.stops = map[string]*context.CancelFunc{}
	}
	h.stops[id] = &stop
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if stop(); h.stops[id] == &stop {
			delete(h.stops, id)
		}
	}
}

func (h *handlers) cancel(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if stop := h.stops[id]; stop != nil {
		(*stop)()
		delete(h.stops, id)
	}
}

// answer responds to a request of the server. A lost answer shows as the failure of the request that is waiting.
func (c *Client) answer(ctx context.Context, asked Message) error {
	result, refusal := c.handle(ctx, asked)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	body, err := json.Marshal(struct {
		JSONRPC string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Result  Object         `json:"result,omitzero"`
		Error   *Error         `json:"error,omitzero"`
	}{"2.0", asked.ID, result, refusal}, json.Deterministic(true), wire.Lenient)
	if err != nil {
		return fmt.Errorf("encode the answer to %s: %w", asked.Method, err)
	}
	_, err = c.Send(context.WithoutCancel(ctx), &Request{Body: body, HTTPMethod: http.MethodPost, Header: c.Raw("").Header, isAnswer: true})
	return err
}

// InputResponses has the Handler answer the inputRequests of a result, for the retry of its request.
func (c *Client) InputResponses(ctx context.Context, requests map[string]jsontext.Value) (Object, error) {
	responses := Object{}
	for key, raw := range requests {
		asked, _ := parseMessage(raw)
		result, refusal := c.handle(ctx, asked)
		if refusal != nil {
			return nil, fmt.Errorf("the server asks for input (%s), which this client never offered", wire.Excerpt(asked.Method, 80))
		}
		responses[key] = result
	}
	return responses, nil
}
