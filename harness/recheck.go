package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// connected returns a shared connection, and nil if no handshake has succeeded.
func (d *Door) connected() *mcp.Client {
	for _, revision := range slices.Backward(mcp.Revisions()) {
		if client := d.attempts[revision].client; client != nil {
			return client
		}
	}
	return nil
}

// recheck asks a server that is reached over HTTP whether it still serves. Without a connection
// to ask on, it returns what has kept the handshakes from succeeding, if that is known.
func (d *Door) recheck(ctx context.Context) *outage {
	client := d.connected()
	if client == nil && d.down == nil && d.Transport == HTTP && d.target.SignInFailure(ctx) != nil {
		return d.recheckSignedOut(ctx)
	}
	if client == nil || d.Transport != HTTP {
		return d.down
	}
	ctx = wire.WithLog(ctx, &wire.Log{})
	token, err := d.target.bearer(ctx)
	if err != nil {
		return nil //nolint:nilerr // A failed sign-in says nothing of whether the server is there.
	}
	client.Token = token
	reply, err := client.Call(ctx, OrdinaryMethod(client), nil)
	if err != nil {
		return lost(err)
	}
	return turnedAway(reply)
}

// recheckSignedOut is recheck after a failed sign-in. A server that is still there answers with its challenge.
func (d *Door) recheckSignedOut(ctx context.Context) *outage {
	ctx = wire.WithLog(ctx, &wire.Log{})
	client, err := mcp.Connect(ctx, mcp.Config{Revision: mcp.Rev20251125, URL: d.target.URL, HTTP: d.target.HTTP})
	if err == nil {
		client.Close(ctx)
		return nil
	}
	switch refused, answered := errors.AsType[*mcp.RefusedError](err); {
	case !answered:
		return lost(err)
	case gatewayStatus(refused.Reply.Status):
		return turnedAway(refused.Reply)
	}
	return nil
}

// lost names the error of a request to a server that answered before. It is nil if a limit was met instead.
func lost(err error) *outage {
	if errors.Is(err, wire.ErrThrottled) || errors.Is(err, wire.ErrTooLarge) {
		return nil
	}
	return &outage{stoppedServing, err.Error(), readItsLog}
}

// refusesAll finds a server that has turned to some other refusal, as behind a firewall's ban. One
// refused request proves too little: the session may have been dropped, or that method be broken.
func (d *Door) refusesAll(ctx context.Context) *outage {
	client := d.connected()
	if client == nil || d.Transport != HTTP {
		return nil
	}
	ctx = wire.WithLog(ctx, &wire.Log{})
	config, err := d.config(ctx, client.Revision)
	if err != nil {
		return nil //nolint:nilerr // As in recheck.
	}
	client.Token = config.Token
	reply, err := client.Send(ctx, client.Request(OrdinaryMethod(client), nil))
	if refused := err == nil && reply.Err() != nil; !refused {
		return nil
	}
	fresh, err := mcp.Connect(ctx, config)
	if err == nil {
		fresh.Close(ctx)
	}
	if _, refused := errors.AsType[*mcp.RefusedError](err); !refused {
		return nil
	}
	return &outage{
		stoppedServing, fmt.Sprintf("an ordinary request got %s, and a new handshake is refused too", reply),
		readItsLog + " A quota or a firewall in front of it may also have shut the run out.",
	}
}

// OrdinaryMethod is the method of a control. It prefers real work to ping and server/discover,
// which servers often exempt from their rules.
func OrdinaryMethod(client *mcp.Client) string {
	switch {
	case client.Server.Capabilities["tools"].Kind() == '{':
		return "tools/list"
	case client.Revision.Modern():
		return "server/discover"
	}
	return "ping"
}

// unlessAway returns the result, or the outage that explains it. A scenario's own controls cannot
// cover every request, since a server may go down between any two.
func (t *Target) unlessAway(ctx context.Context, rule catalogue.Requirement, result report.Result, exchanges []wire.Exchange) report.Result {
	if len(t.Doors()) == 0 || rule.Level == catalogue.Promise || result.Outage != "" {
		return result
	}
	door := t.Doors()[0]
	exchanges = slices.DeleteFunc(slices.Clone(exchanges), func(e wire.Exchange) bool { return !wire.SameOrigin(e.URL, t.URL) })
	var stopped *outage
	if door.mayBeAway(result, exchanges) {
		stopped = door.recheck(ctx)
	}
	if stopped == nil && restsOnRefusal(result, exchanges) {
		stopped = door.refusesAll(ctx)
	}
	if stopped != nil {
		return stopped.verdict(rule)
	}
	if result.Status == report.Fail && door.connected() != nil && len(exchanges) > 0 && gatewayStatus(exchanges[len(exchanges)-1].Status) {
		return verdict.Inconclusive(rule, "the request got a gateway's error, as during a restart, and the next was served")
	}
	return result
}

// unlessUnreached keeps a verdict that stands for all revisions from counting for one in which a stdio server,
// for want of a process, was never spoken to.
func (t *Target) unlessUnreached(rule catalogue.Requirement, result report.Result) report.Result {
	if t.URL != "" || t.Command == nil || result.Revision == report.AnyRevision || result.Outage != "" {
		return result
	}
	door := t.Doors()[0]
	stopped := cmp.Or(door.second.failure, door.down)
	if _, tried := door.attempts[mcp.Revision(result.Revision)]; tried || stopped == nil || door.connected() == nil {
		return result
	}
	undecided := stopped.verdict(rule)
	undecided.Revision, undecided.Scenario, undecided.Transport = result.Revision, result.Scenario, result.Transport
	return undecided
}

// internalError is the JSON-RPC code with which a server that has lost its database may answer everything.
const internalError = "-32603"

// restsOnRefusal reports whether a finding, or the lack of a verdict, may come from a refusal of everything.
func restsOnRefusal(result report.Result, exchanges []wire.Exchange) bool {
	if result.Status == report.Pass || result.Status == report.Skip && result.Skipped != report.Inconclusive || aboutAuthorization(result) {
		return false
	}
	return slices.ContainsFunc(exchanges, func(e wire.Exchange) bool {
		return e.Status >= http.StatusBadRequest && e.Status != http.StatusTooManyRequests || strings.Contains(e.ResponseBody, internalError)
	})
}

// aboutAuthorization holds for the checks that ask for refusals all the time, and have controls for those.
func aboutAuthorization(result report.Result) bool {
	return catalogue.Matches([]string{"oauth", "compat.oauth"}, result.ID)
}

// mayBeAway reports whether a result, with these exchanges with the server, calls for a recheck.
func (d *Door) mayBeAway(result report.Result, exchanges []wire.Exchange) bool {
	if d.connected() == nil {
		// Before there is a connection, a 401 is the ordinary challenge.
		broke := slices.ContainsFunc(exchanges, func(e wire.Exchange) bool { return e.Error != "" || gatewayStatus(e.Status) })
		return result.Status == report.Error && (broke || len(exchanges) == 0)
	}
	challenged := result.Status == report.Pass && aboutAuthorization(result)
	// A lost connection is no reason here: it may be what a finding is about.
	refused := slices.ContainsFunc(exchanges, func(e wire.Exchange) bool {
		return gatewayStatus(e.Status) || e.Status == http.StatusUnauthorized && !challenged
	})
	return refused || result.Status == report.Error
}
