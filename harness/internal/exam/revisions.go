package exam

import (
	"context"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/clientcheck"
)

// probeOrder begins with the revisions that most clients speak.
var probeOrder = []mcp.Revision{mcp.Rev20251125, mcp.Rev20260728, mcp.Rev20250618, mcp.Rev20250326}

// probe is the client's run with an ordinary server of one revision.
func (e *exam) probe(ctx context.Context, revision mcp.Revision) *Run {
	return e.run(ctx, runKey{clientcheck.Plain, revision, revision, e.stdio}, nil)
}

// findTransport looks for one revision in which the client keeps the contract. It tries stdio if
// the client sends nothing over HTTP, and gives up on one that hangs twice.
func (e *exam) findTransport(ctx context.Context) {
	var tried []*Run
	for _, e.stdio = range []bool{false, true} {
		for _, revision := range probeOrder {
			r := e.probe(ctx, revision)
			if r.speaks() {
				e.fit.Store(true)
				return
			}
			hungBefore := slices.ContainsFunc(tried, func(earlier *Run) bool { return earlier.Stopped })
			if tried = append(tried, r); len(r.Exchanges) == 0 || r.Stopped && hungBefore {
				break
			}
		}
		if len(tried[0].Exchanges) > 0 || tried[0].Stopped {
			break
		}
	}
	e.unfit = slices.MaxFunc(tried, func(a, b *Run) int { return len(a.Exchanges) - len(b.Exchanges) })
}

// speaks reports whether a probe shows that the client speaks its revision.
func (r *Run) speaks() bool { return r.Done && !r.wentAlong() }

// wentAlong is true of a client that was offered a newer revision than its own, and is not held to that one's rules.
func (r *Run) wentAlong() bool {
	offer := r.progress.Offer
	return offer != "" && !r.Revision.Modern() && max(offer, mcp.Rev20250326) < r.Revision
}

// unclear reports whether a probe leaves open if the client speaks its revision. One that hangs after
// the server has refused it does not.
func (r *Run) unclear() bool {
	return len(r.Exchanges) == 0 || r.Stopped && r.progress.Admitted && !r.wentAlong()
}

// newestLegacy is the probe of the newest revision with a handshake that the client speaks or may
// speak. If there is none, it is the last one tried.
func (e *exam) newestLegacy(ctx context.Context) (r *Run) {
	for _, revision := range slices.Backward(mcp.Revisions()) {
		if revision.Modern() {
			continue
		}
		if r = e.probe(ctx, revision); r.speaks() || r.unclear() {
			break
		}
	}
	return r
}
