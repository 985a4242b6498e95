package protocol

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

// openingTopics run first, since they open the streams that stay open for the rest of the run.
func openingTopics() []func(*suite) { return []func(*suite){getStreams, subscriptions} }

// streamTopics are the checks on logging, progress, cancellation, event streams and change notifications.
// Those that wait start their calls here, and are judged late, so that the waits overlap.
func streamTopics() []func(*suite) {
	return []func(*suite){logging, progressReports, cancelling, overlapping, eventStreams, resuming, changeNotices}
}

func (s *suite) servesHTTP() bool { return s.door.Transport == harness.HTTP }

// oncePerEra is memo for work that takes long: the revisions with a handshake share one outcome.
func oncePerEra[T any](p *probe, name string, find func() T) T {
	p.door.Shared(p.ctx, p.revision)
	era := &probe{suite: p.suite, revision: mcp.Rev20251125}
	if p.revision.Modern() {
		era.revision = p.revision
	}
	return memo(era, name, find)
}
