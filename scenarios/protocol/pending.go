package protocol

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
)

// underWay is allowed for a message that was sent just before the server could know better.
const underWay = 50 * time.Millisecond

// errPending means that a call was still running at the deadline.
var errPending = errors.New("no answer yet")

// pending is a call that outlives the scenario that started it. It ends with its connection at the latest.
type pending struct {
	*mcp.Call
	started time.Time
}

func (p *probe) start(client *mcp.Client, request *mcp.Request) *pending {
	return &pending{harness.Must(client.Start(context.Background(), request)), time.Now()}
}

func (p *probe) startGET(client *mcp.Client) *pending {
	return &pending{harness.Must(client.Listen(context.Background(), "")), time.Now()}
}

// waitUntil bounds one of the waiting methods of a call, and returns a reply that is never nil.
func (p *probe) waitUntil(deadline time.Time, wait func(context.Context) (*mcp.Reply, error)) (*mcp.Reply, error) {
	ctx, cancel := context.WithDeadlineCause(p.ctx, deadline, errPending)
	defer cancel()
	reply, err := wait(ctx)
	if harness.Try(p.ctx.Err()); errors.Is(err, wire.ErrThrottled) {
		harness.Try(err)
	}
	return cmp.Or(reply, &mcp.Reply{}), err
}

func (p *probe) waitFor(limit time.Duration, call *pending) (*mcp.Reply, error) {
	return p.waitUntil(time.Now().Add(limit), call.Wait)
}

// finished waits as long as the time limit of the connection allows.
func (p *probe) finished(call *pending) (*mcp.Reply, error) { return p.waitFor(24*time.Hour, call) }

func (p *probe) running(call *pending) bool {
	_, err := p.waitFor(0, call)
	return errors.Is(err, errPending)
}

// holdsBy waits until the condition holds or the deadline has passed, and reports which.
func (p *probe) holdsBy(deadline time.Time, condition func() bool) bool {
	const interval = 3 * time.Millisecond
	for !condition() {
		if time.Now().After(deadline) {
			return false
		}
		select {
		case <-time.After(interval):
		case <-p.ctx.Done():
			harness.Try(p.ctx.Err())
		}
	}
	return true
}

// silenceUntil lets the time pass in which something unwanted would come.
func (p *probe) silenceUntil(deadline time.Time) { p.holdsBy(deadline, func() bool { return false }) }

// about returns what the log holds of the server's side of a call.
func (p *probe) about(call *pending) traffic {
	sent := call.Sent()
	if sent == nil {
		harness.Untested("", "the run had more messages than are kept")
	}
	log := traffic(p.door.Traffic().Events(sent.Revision))
	return log.where(func(e *mcp.Event) bool { return e.Request == sent })
}

// another opens a further connection, which lasts until the run ends.
func (p *probe) another() *mcp.Client {
	if client := p.door.TakeUnused(p.revision); client != nil {
		return client
	}
	client := p.door.DialKept(p.ctx, p.revision)
	if p.revision.Modern() && p.overHTTP() {
		return client
	}
	err := client.Handshake(p.ctx)
	if _, refused := errors.AsType[*mcp.RefusedError](err); refused {
		harness.Inconclusive("on another connection, %v", err)
	}
	harness.Try(err)
	return client
}

// describeEnd says in one line what became of a call.
func describeEnd(reply *mcp.Reply, err error) string {
	if err != nil {
		return err.Error()
	}
	return reply.String()
}
