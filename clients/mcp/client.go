// Package mcp is the harness's own MCP client, for Streamable HTTP and stdio
// in every revision. Connect, Call, ListTools and CallTool do what a correct
// client does. Dial, Request and Send let a probe be wrong in one chosen way.
// Start and Listen leave a call running, and a Traffic logs all that is said.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"example.com/mcpconform/clients/wire"
)

// Config says how to reach a server: by URL, or else by Command.
type Config struct {
	URL string
	// HTTP defaults to wire.NewClient with no options.
	HTTP *http.Client
	// Token is sent as a Bearer credential.
	Token   string
	Command *Command
	// Spares, if set, has copies of Command that were started ahead.
	Spares *Spares
	// Revision is the one to speak. If it is empty, Connect agrees on the newest possible.
	Revision Revision
	// Traffic, if set, gets every message of the connection.
	Traffic *Traffic
	// Verbose is the first value of Client.Verbose.
	Verbose bool
}

// transport carries encoded messages.
type transport interface {
	// start sends the call's body, and sees to it that the call ends.
	start(call *Call)
	// hangUp ends the calls that are still running.
	hangUp()
}

// Client is one connection. Calls may run in parallel while its fields stay unchanged.
type Client struct {
	// Revision, SessionID and Token shape the requests built from now on.
	Revision  Revision
	SessionID string
	Token     string
	// Capabilities are declared in initialize, or since 2026-07-28 in every request. Handler serves them.
	// Set both between Dial and Handshake.
	Capabilities Object
	Handler      Handler
	// Notify, if set, gets each notification of the server in order. It must not wait for the server.
	Notify func(Message)
	// Verbose asks for progress and for logs of every level on tool calls, reads and prompts.
	Verbose bool
	// Server is what the server said of itself in Connect.
	Server Server
	// Greeting is the reply that Server comes from.
	Greeting *Reply
	// Process is nil over HTTP.
	Process *Process

	transport   transport
	initialized bool
	// own is used through shared. A copy made by With uses that of its original.
	own      connection
	original *Client
}

// connection is what a client shares with its copies.
type connection struct {
	lastID atomic.Int64
	// headerParams holds each listed tool's x-mcp-header annotations.
	headerParams atomic.Pointer[map[string][]ParamHeader]
	answers      allowance
	handling     handlers
	traffic      *Traffic
	connection   int
}

func (c *Client) shared() *connection { return &cmp.Or(c.original, c).own }

// With returns a copy of the client that uses the same session or process, and needs no Close. Since
// 2026-07-28 it declares other capabilities there; before, they are fixed by the handshake.
func (c *Client) With(capabilities Object, handler Handler) *Client {
	return &Client{
		Revision: c.Revision, SessionID: c.SessionID, Token: c.Token,
		Capabilities: capabilities, Handler: handler, Notify: c.Notify, Verbose: c.Verbose,
		Server: c.Server, Greeting: c.Greeting, Process: c.Process,
		transport: c.transport, initialized: c.initialized, original: cmp.Or(c.original, c),
	}
}

// Connection returns the number that the client's events have in its Traffic.
func (c *Client) Connection() int { return c.shared().connection }

// Dial prepares a connection, starting the command if there is one, and sends nothing.
func Dial(config Config) (*Client, error) {
	client := &Client{Revision: config.Revision, Token: config.Token, Verbose: config.Verbose}
	client.own.traffic, client.own.connection = config.Traffic, config.Traffic.Connect()
	switch {
	case config.URL != "":
		if config.HTTP == nil {
			config.HTTP = wire.NewClient(wire.Options{})
		}
		client.transport = &streamable{url: config.URL, client: config.HTTP}
	case config.Command != nil:
		process, err := config.Spares.take(config.Command)
		if err != nil {
			return nil, err
		}
		client.transport, client.Process = process, process
		process.serve(client)
	default:
		return nil, errors.New("neither a URL nor a command to connect to")
	}
	return client, nil
}

// Connect dials and agrees on a revision.
func Connect(ctx context.Context, config Config) (*Client, error) {
	client, err := Dial(config)
	if err != nil {
		return nil, err
	}
	if err := client.Handshake(ctx); err != nil {
		client.Close(ctx)
		return nil, err
	}
	return client, nil
}

// Send sends the request once, as it is. The error is about the transport
// alone: a refusal by the server is a Reply. Beside an error, the reply is nil
// or holds the messages that arrived before it.
func (c *Client) Send(ctx context.Context, request *Request) (*Reply, error) {
	call, err := c.newCall(ctx, request)
	if err != nil {
		return nil, err
	}
	c.transport.start(call)
	return call.Wait(context.WithoutCancel(ctx)) // The end of ctx ends the call.
}

// Call sends a request. If the session has ended, it opens another and asks again.
func (c *Client) Call(ctx context.Context, method string, params Object) (*Reply, error) {
	return c.call(ctx, func() *Request { return c.Request(method, params) })
}

func (c *Client) call(ctx context.Context, build func() *Request) (*Reply, error) {
	reply, err := c.Send(ctx, build())
	if err != nil || reply.Status != http.StatusNotFound || c.SessionID == "" {
		return reply, err
	}
	if err := c.Handshake(ctx); err != nil {
		return nil, fmt.Errorf("replace the ended session: %w", err)
	}
	return c.Send(ctx, build())
}

// Close ends the session or the process, also when ctx is already cancelled.
// It is a courtesy to the server, so nothing can fail.
func (c *Client) Close(ctx context.Context) {
	if c.transport == nil {
		return
	}
	// Hanging up comes first, so that no stream seems to have been ended by the server.
	c.transport.hangUp()
	if c.Process == nil && c.SessionID != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_, _ = c.Send(ctx, c.Bodiless(http.MethodDelete))
		c.SessionID = ""
	}
}
