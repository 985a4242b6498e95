package harness

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// connections is what a Door keeps of the connections made through it.
type connections struct {
	traffic mcp.Traffic
	// kept are those that last until the run ends, beside the shared ones.
	kept   []*mcp.Client
	spares mcp.Spares
	second secondCopy
	// ungreeted is a stdio process that has made no handshake, if there is one.
	ungreeted *mcp.Client
	// firstHandshake is how long the first accepted one took, with the start of the server on stdio.
	firstHandshake time.Duration
}

// Traffic returns the ordered log of every connection made through the door.
func (d *Door) Traffic() *mcp.Traffic { return &d.traffic }

// DialKept is Dial for a connection that lasts until the run ends. It skips as Shared does.
func (d *Door) DialKept(ctx context.Context, revision mcp.Revision) *mcp.Client {
	d.Shared(ctx, revision)
	client := Must(mcp.Dial(Must(d.config(ctx, revision))))
	d.kept = append(d.kept, client)
	return client
}

// DialUngreeted is Dial for a probe that comes before any handshake. On stdio, where a start is slow, it takes
// the process that KeepUngreeted was given, if that still runs.
func (d *Door) DialUngreeted(ctx context.Context, revision mcp.Revision) *mcp.Client {
	if d.Transport == HTTP {
		return d.Dial(ctx, revision)
	}
	client := d.ungreeted
	if d.ungreeted = nil; client == nil || client.Process.ExitsWithin(0) {
		client = Must(mcp.Dial(Must(d.config(ctx, revision))))
		d.kept = append(d.kept, client)
	}
	client.Revision = revision
	return client
}

// KeepUngreeted takes back a stdio process that has answered all its requests, and has made no handshake.
func (d *Door) KeepUngreeted(client *mcp.Client) {
	if client.Process != nil {
		d.ungreeted = client
	}
}

func (d *Door) config(ctx context.Context, revision mcp.Revision) (mcp.Config, error) {
	if d.Transport == Stdio {
		err := d.roomForCopy(ctx)
		return d.stdioConfig(revision), err
	}
	token, err := d.target.bearer(ctx)
	return mcp.Config{Revision: revision, Traffic: &d.traffic, Verbose: true, URL: d.target.URL, HTTP: d.target.HTTP, Token: token}, err
}

func (d *Door) stdioConfig(revision mcp.Revision) mcp.Config {
	config := mcp.Config{Revision: revision, Traffic: &d.traffic, Verbose: true, Command: d.target.Command}
	// Copies that start side by side would push a slow starter over the time limit.
	quick := d.firstHandshake > 0 && d.firstHandshake < cmp.Or(config.Command.Timeout, wire.DefaultTimeout)/5
	// Nor may they race for a lock that only one can hold.
	if quick && (d.running() != nil || d.second.started) {
		config.Spares = &d.spares
	}
	return config
}

// closeAll closes side by side, since each process may take a second to leave.
func (c *connections) closeAll(ctx context.Context, shared []*mcp.Client) {
	var closing sync.WaitGroup
	for _, client := range slices.Concat(shared, c.kept) {
		closing.Go(func() { client.Close(ctx) })
	}
	closing.Go(c.spares.Close)
	closing.Wait()
	c.kept, c.ungreeted, c.second = nil, nil, secondCopy{}
}
