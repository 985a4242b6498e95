package protocol

import (
	"slices"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/catalogue"
)

// The stages that follow the ordinary probes, in the order in which they run.
const (
	lateProbes = iota
	watchingWithSources
	watching
	stageCount
)

// each declares a scenario for every revision of the requirement. The newest comes first, and so does the work of oncePerEra.
func (s *suite) each(id, title string, body func(*probe), labels ...string) {
	rule, _ := catalogue.Lookup(id)
	for _, revision := range slices.Backward(rule.Revisions()) {
		ginkgo.It(title, harness.Checks(id), harness.In(revision), ginkgo.Labels(labels), func(ctx ginkgo.SpecContext) {
			body(&probe{suite: s, ctx: ctx, revision: revision})
		})
	}
}

// once declares a scenario whose outcome does not depend on the revision. It
// runs in the one that most clients use, or the nearest that is spoken.
func (s *suite) once(id, title string, body func(*probe)) {
	ginkgo.It(title, harness.Checks(id), func(ctx ginkgo.SpecContext) {
		rule, _ := catalogue.Lookup(id)
		p := &probe{suite: s, ctx: ctx, revision: rule.Revisions()[0]}
		for _, revision := range append(legacyRevisions(), mcp.Rev20260728) {
			if slices.Contains(rule.Revisions(), revision) && s.door.Speaks(ctx, revision) {
				p.revision = revision
				break
			}
		}
		body(p)
	})
}

// late is each for a scenario that runs after the ordinary probes, to judge what was started earlier. Its starts
// run now, so that other checks run during their wait. A start keeps its work in a memo; if it fails, the
// scenario tries again and reports that.
func (s *suite) late(id, title string, body func(*probe), starts ...func(*probe)) {
	for _, start := range starts {
		s.each(id, "prepares", start, harness.Preparing()...)
	}
	s.stages[lateProbes] = append(s.stages[lateProbes], func() { s.each(id, title, body) })
}

// watch is each for a rule that only looks at traffic. It runs after all probes, so it sees everything
// that they caused. Run alone it sees the ordinary requests, and those that its sources make; a source
// keeps its work in a memo. The rule is skipped if its subject never appeared.
func (s *suite) watch(id, title string, rule judge, sources ...func(*probe)) {
	stage := watching
	if sources != nil {
		stage = watchingWithSources
	}
	s.stages[stage] = append(s.stages[stage], func() {
		s.each(id, title, func(p *probe) {
			p.door.Shared(p.ctx, p.revision)
			for _, source := range sources {
				source(p)
			}
			p.steps()
			if rule(p, p.traffic()) == 0 {
				p.skipUnseen()
			}
			if p.door.Traffic().Full(p.revision) {
				harness.Note("the run had more messages than are kept, so the last were not looked at")
			}
		})
	})
}

// noVerdict ends a scenario that has nothing to say in its revision.
func noVerdict() { ginkgo.Skip("") }
