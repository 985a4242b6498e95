package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// Transport names a way to reach a server.
type Transport string

// The transports.
const (
	HTTP  Transport = "http"
	Stdio Transport = "stdio"
)

// Door is a target as reached by one transport. It learns which revisions
// the server speaks there, and keeps one connection in each.
type Door struct {
	Transport Transport

	connections
	target   *Target
	attempts map[mcp.Revision]attempt
	// down is why the server gives no answer at all. It is not asked again.
	down *outage
}

// attempt is the outcome of the first handshake in one revision.
type attempt struct {
	client *mcp.Client
	err    error
}

// unspokenError says that the server is there, but declines a revision.
type unspokenError struct {
	revision mcp.Revision
	cause    error
}

func (e *unspokenError) Error() string { return fmt.Sprintf("in %s, %v", e.revision, e.cause) }

func (e *unspokenError) refusal() (*mcp.RefusedError, bool) {
	return errors.AsType[*mcp.RefusedError](e.cause)
}

func newDoor(target *Target, transport Transport) *Door {
	return &Door{Transport: transport, target: target, attempts: map[mcp.Revision]attempt{}}
}

// Label marks scenarios as running through this door.
func (d *Door) Label() ginkgo.Labels { return ginkgo.Label(transportLabel + string(d.Transport)) }

// Shared returns the connection that all scenarios of a revision use, so a
// probe that could harm it needs Connect. It skips if the revision is not spoken.
func (d *Door) Shared(ctx context.Context, revision mcp.Revision) *mcp.Client {
	client, err := d.open(ctx, revision)
	if _, unspoken := errors.AsType[*unspokenError](err); unspoken {
		d.NeedRevision(ctx)
		Skipf("the server does not speak %s", revision)
	}
	Try(err)
	if d.Transport == HTTP {
		client.Token = d.target.Bearer(ctx)
	}
	return client
}

// NeedRevision ends the scenario with the cause if the server completes the handshake of no revision.
func (d *Door) NeedRevision(ctx context.Context) {
	if !d.speaksAny(ctx) {
		Try(d.noRevision(ctx))
	}
}

func (d *Door) speaksAny(ctx context.Context) bool {
	return slices.ContainsFunc(mcp.Revisions(), func(revision mcp.Revision) bool { return d.Speaks(ctx, revision) })
}

// OnlyHandshake finds the server that has spent its one initialize on the questions about signing in,
// which come before all else. It returns the answers to that and to its repetition, or nil for any other server.
func (d *Door) OnlyHandshake(ctx context.Context) (first, second *mcp.Reply) {
	if d.Transport != HTTP || d.target.SignIn == nil || d.speaksAny(ctx) {
		return nil, nil
	}
	first, err := d.target.SignIn.InitializeAgain(ctx)
	if refused, ok := errors.AsType[*mcp.RefusedError](err); ok && obstacle(refused) == nil {
		return first, refused.Reply
	}
	return nil, nil
}

// Connect opens a connection for this scenario alone. It skips as Shared does.
func (d *Door) Connect(ctx context.Context, revision mcp.Revision) *mcp.Client {
	d.Shared(ctx, revision)
	client := d.Dial(ctx, revision)
	Try(client.Handshake(ctx))
	return client
}

// Dial prepares a connection for this scenario without a handshake, whether or not the revision is spoken.
func (d *Door) Dial(ctx context.Context, revision mcp.Revision) *mcp.Client {
	if d.down != nil {
		Try(d.down)
	}
	client := Dial(Must(d.config(ctx, revision)))
	if client.Process != nil {
		// After a second signal, Ginkgo skips the scenario's own clean-up.
		d.kept = append(d.kept, client)
	}
	return client
}

// Speaks reports whether the server completes the handshake of a revision.
func (d *Door) Speaks(ctx context.Context, revision mcp.Revision) bool {
	_, err := d.open(ctx, revision)
	return err == nil
}

// Greeting returns the server's answer to the handshake of a revision, even
// a refusal. It is nil if server/discover was met with silence, or on stdio with an exit.
func (d *Door) Greeting(ctx context.Context, revision mcp.Revision) *mcp.Reply {
	client, err := d.open(ctx, revision)
	if unspoken, ok := errors.AsType[*unspokenError](err); ok {
		if refused, ok := unspoken.refusal(); ok {
			refused.Reply.Record.Cite(ctx)
			return refused.Reply
		}
		return nil
	}
	Try(err)
	client.Greeting.Record.Cite(ctx)
	return client.Greeting
}

// declines reports whether the server is known not to speak a revision.
func (d *Door) declines(ctx context.Context, revision mcp.Revision) bool {
	_, err := d.open(ctx, revision)
	_, unspoken := errors.AsType[*unspokenError](err)
	return unspoken
}

func (d *Door) open(ctx context.Context, revision mcp.Revision) (*mcp.Client, error) {
	known, tried := d.attempts[revision]
	// One probe that kills a stdio server must not take the later scenarios with it.
	if tried && (known.client == nil || known.client.Process == nil || !known.client.Process.ExitsWithin(0)) {
		return known.client, known.err
	}
	if tried {
		known.client.Close(ctx)
	}
	if d.down != nil {
		return nil, d.down
	}
	if d.Transport == Stdio && revision.Modern() {
		// The handshake will ask this too, but its copy must run before config looks for room.
		d.Speaks(ctx, mcp.Rev20251125)
	}
	config, err := d.config(ctx, revision)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	started := time.Now()
	client, err := d.handshake(ctx, config)
	if err == nil && d.firstHandshake == 0 {
		d.firstHandshake = time.Since(started)
	}
	if d.Transport == HTTP && inDoubt(err) {
		client, err = d.secondOpinion(ctx, config, err)
	}
	// None of these says anything about the revision.
	if _, away := errors.AsType[*outage](err); away || errors.Is(err, wire.ErrThrottled) || err != nil && ctx.Err() != nil {
		return nil, err
	}
	err = d.classify(revision, err)
	d.attempts[revision] = attempt{client, err}
	return client, err
}

// secondOpinion repeats a handshake once another revision has shown that the server is there.
func (d *Door) secondOpinion(ctx context.Context, config mcp.Config, first error) (*mcp.Client, error) {
	if config.Revision.Modern() {
		d.Speaks(ctx, mcp.Rev20251125)
	}
	if stopped := d.recheck(ctx); stopped != nil {
		return nil, stopped
	}
	if d.connected() == nil {
		return nil, first
	}
	return d.handshake(ctx, config)
}

// handshake does not wait long for server/discover on stdio, which a legacy server may simply ignore.
func (d *Door) handshake(ctx context.Context, config mcp.Config) (*mcp.Client, error) {
	if d.Transport != Stdio || !config.Revision.Modern() || !d.Speaks(ctx, mcp.Rev20251125) {
		return mcp.Connect(ctx, config)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 5*time.Second+3*d.firstHandshake, wire.ErrTimeout)
	defer cancel()
	client, err := mcp.Dial(config)
	if err != nil {
		return nil, err
	}
	if err = client.Handshake(ctx); err == nil {
		return client, nil
	}
	if _, refused := errors.AsType[*mcp.RefusedError](err); refused {
		// A client of both eras would go on with this process too.
		d.kept = append(d.kept, client)
		d.KeepUngreeted(client)
	} else {
		client.Close(ctx)
	}
	return nil, err
}

// classify tells a revision that is declined from a server that cannot be reached.
func (d *Door) classify(revision mcp.Revision, err error) error {
	refused, isRefusal := errors.AsType[*mcp.RefusedError](err)
	switch {
	case err == nil:
		return nil
	case isRefusal && obstacle(refused) != nil && (!revision.Modern() || refused.Reply.Status == http.StatusUnauthorized):
		d.down = obstacle(refused)
	case isRefusal, revision.Modern() && (d.Transport == Stdio || errors.Is(err, wire.ErrTimeout)):
		return &unspokenError{revision, err}
	case revision.Modern():
		// Not wrapped: scenarios that repeat this error have not waited themselves.
		return errors.New(err.Error())
	default:
		d.down = unanswered(err)
	}
	return d.down
}

// inDoubt reports whether a handshake may have failed only because the server was away at that moment.
func inDoubt(err error) bool {
	if refused, ok := errors.AsType[*mcp.RefusedError](err); ok {
		return turnedAway(refused.Reply) != nil
	}
	return err != nil && !errors.Is(err, wire.ErrTimeout) && !errors.Is(err, wire.ErrThrottled)
}

func (d *Door) close(ctx context.Context) {
	var shared []*mcp.Client
	for _, known := range d.attempts {
		if known.client != nil {
			shared = append(shared, known.client)
		}
	}
	d.closeAll(ctx, shared)
	clear(d.attempts)
}
