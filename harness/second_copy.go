package harness

import (
	"context"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// secondCopy is the outcome of starting a stdio server while one copy of it runs. It is the control for all
// later copies: where it fails, a copy's exit or silence says nothing about the probe that it was sent.
type secondCopy struct {
	started bool
	// client has sent nothing but its handshake. It is nil once it has been taken.
	client  *mcp.Client
	failure *outage
}

// roomForCopy returns why no further process can be started now, and nil if one can.
func (d *Door) roomForCopy(ctx context.Context) error {
	running := d.running()
	if running == nil || d.second.started {
		return nil
	}
	if d.second.failure != nil {
		return d.second.failure
	}
	client, err := mcp.Connect(wire.WithLog(ctx, &wire.Log{}), d.stdioConfig(running.Revision))
	if err == nil {
		d.second, d.kept = secondCopy{started: true, client: client}, append(d.kept, client)
		return nil
	}
	if ctx.Err() != nil {
		return err
	}
	d.spares.Close()
	d.second.failure = &outage{
		"A second copy of the server does not start", "one copy answers, but another fails the same handshake: " + err.Error(),
		"The checks need several copies side by side, as a user with two clients does. If the server holds a port, a lock or a " +
			"database, give each copy its own, as in: -- sh -c 'DATA=$(mktemp -d) exec node server.js'. Or check it over HTTP.",
	}
	return d.second.failure
}

// running returns a shared connection whose process has not ended, or nil.
func (d *Door) running() *mcp.Client {
	for _, revision := range mcp.Revisions() {
		if client := d.attempts[revision].client; client != nil && !client.Process.ExitsWithin(0) {
			return client
		}
	}
	return nil
}

// TakeUnused returns a connection that has sent nothing but its handshake, to save the start of
// a stdio server. It lasts until the run ends, and is nil if there is none in this revision.
func (d *Door) TakeUnused(revision mcp.Revision) *mcp.Client {
	client := d.second.client
	if client == nil || client.Revision != revision || client.Process.ExitsWithin(0) {
		return nil
	}
	d.second.client = nil
	return client
}
