package protocol

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
)

// heldBack is how long mcp.init.quiet lets a server wait for notifications/initialized.
const heldBack = time.Second

// allCapabilities are those of the revision, but for tasks and sampling.context.
func allCapabilities(revision mcp.Revision) mcp.Object {
	all := mcp.Object{"roots": mcp.Object{}, "sampling": mcp.Object{}}
	switch {
	case revision >= mcp.Rev20251125:
		all["sampling"] = mcp.Object{"tools": mcp.Object{}}
		all["elicitation"] = mcp.Object{"form": mcp.Object{}, "url": mcp.Object{}}
	case revision == mcp.Rev20250618:
		all["elicitation"] = mcp.Object{}
	}
	return all
}

func withoutMember(object mcp.Object, name string) mcp.Object {
	object = maps.Clone(object)
	delete(object, name)
	return object
}

// capableClient is a connection that declares capabilities, and answers the server in a way that can be changed.
type capableClient struct {
	*mcp.Client
	// respond is nil between dialogs, unless the last one got no answer.
	respond atomic.Pointer[responder]
	// ready is closed when the handshake is over, and err says how it went.
	ready chan struct{}
	err   error
}

// capable returns the client that declares all capabilities.
func (p *probe) capable() *capableClient { return p.declaring("all", allCapabilities(p.revision)) }

// declaring returns the client of that name. Before 2026-07-28 it costs a session or a process.
func (p *probe) declaring(name string, capabilities mcp.Object) *capableClient {
	shared := p.door.Shared(p.ctx, p.revision)
	if p.revision.Modern() {
		return &capableClient{Client: shared.With(capabilities, nil)}
	}
	client := p.introduced(name, capabilities, 0)
	select {
	case <-client.ready:
	case <-p.ctx.Done():
		harness.Try(p.ctx.Err())
	}
	switch {
	case errors.Is(client.err, wire.ErrThrottled):
		delete(p.memos, memoKey{"declaring " + name, p.revision})
		harness.Try(client.err)
	case client.err != nil:
		harness.Untested("", "a second connection, which declares capabilities, failed: %v", client.err)
	case exited(client.Client) && client.respond.Swap(nil) != nil:
		// A dialog ended the process.
		delete(p.memos, memoKey{"declaring " + name, p.revision})
		return p.declaring(name, capabilities)
	}
	client.Token = shared.Token
	return client
}

// introduced begins the handshake, unless that has been done, and does not wait for it.
func (p *probe) introduced(name string, capabilities mcp.Object, hold time.Duration) *capableClient {
	return memo(p, "declaring "+name, func() *capableClient {
		listens := p.mayListen()
		client := &capableClient{Client: p.door.DialKept(p.ctx, p.revision), ready: make(chan struct{})}
		client.Capabilities, client.Handler = capabilities, client.handle
		go func() {
			defer close(client.ready)
			client.err = client.handshake(listens, hold)
		}()
		return client
	})
}

func (c *capableClient) handshake(listens bool, hold time.Duration) error {
	ctx := context.Background()
	reply, err := c.Initialize(ctx, c.Revision)
	if err != nil {
		return err
	}
	if !served(reply) {
		return &mcp.RefusedError{Method: "initialize", Reply: reply}
	}
	// Without a session, the server has no way to send anything more.
	if c.Process != nil || c.SessionID != "" {
		if listens {
			holdGET(c.Client)
		}
		time.Sleep(hold)
	}
	_, err = c.Send(ctx, c.Notification("notifications/initialized", nil))
	return err
}

// mayListen is false for a server that serves nothing else while a GET stream is open.
func (p *probe) mayListen() bool { return p.overHTTP() && !p.listening().blocked }

// holdGET opens a GET stream for the rest of the run. Some servers send their requests there, even those
// that belong to a call. The client is of use without one too.
func holdGET(client *mcp.Client) {
	if stream, err := client.Listen(context.Background(), ""); err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), briefly)
		defer cancel()
		_, _ = stream.Opened(ctx)
	}
}

func (c *capableClient) handle(_ context.Context, asked mcp.Message) (mcp.Object, *mcp.Error) {
	if respond := c.respond.Load(); respond != nil {
		return (*respond)(asked)
	}
	return declining(asked)
}

// quietStart begins the handshakes of the capable clients, and judges them late.
func quietStart(s *suite) {
	s.late("mcp.init.quiet", "sends no request before notifications/initialized", quietUntilInitialized, func(p *probe) {
		p.introduced("all", allCapabilities(p.revision), heldBack)
	})
}
