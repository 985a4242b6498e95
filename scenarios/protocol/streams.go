package protocol

import (
	"slices"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/catalogue"
)

// openingTopics run first, since they open the streams that stay open for the rest of the run.
func openingTopics() []func(*suite) { return []func(*suite){getStreams, subscriptions} }

// streamTopics are the checks on logging, progress, cancellation, event streams and change notifications.
// Those that wait start their calls here, and are judged late, so that the waits overlap.
func streamTopics() []func(*suite) {
	return []func(*suite){logging, progressReports, cancelling, overlapping, eventStreams, resuming, changeNotices}
}

func (s *suite) servesHTTP() bool { return s.door.Transport == harness.HTTP }

// eachWhere is each for the revisions that suit, the newest first. That one does the work of oncePerEra.
func (s *suite) eachWhere(suits func(mcp.Revision) bool, id, title string, body func(*probe)) {
	rule, _ := catalogue.Lookup(id)
	for _, revision := range slices.Backward(rule.Revisions()) {
		if suits(revision) {
			ginkgo.It(title, harness.Checks(id), harness.In(revision), func(ctx ginkgo.SpecContext) {
				body(&probe{suite: s, ctx: ctx, revision: revision})
			})
		}
	}
}

func (s *suite) lateWhere(suits func(mcp.Revision) bool, id, title string, body func(*probe)) {
	s.stages[lateProbes] = append(s.stages[lateProbes], func() { s.eachWhere(suits, id, title, body) })
}

func anyRevision(mcp.Revision) bool { return true }

// oncePerEra is memo for work that takes long: the revisions with a handshake share one outcome.
func oncePerEra[T any](p *probe, name string, find func() T) T {
	p.door.Shared(p.ctx, p.revision)
	era := &probe{suite: p.suite, revision: mcp.Rev20251125}
	if p.revision.Modern() {
		era.revision = p.revision
	}
	return memo(era, name, find)
}
