package protocol

import (
	"slices"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/report"
)

// traffic is a part of the ordered log of one revision on one transport.
type traffic []*mcp.Event

// judge applies a rule to the log, and returns how often it saw the rule's subject.
type judge func(p *probe, log traffic) (seen int)

// watch declares a rule that only looks at traffic. It runs after all probes, so it sees everything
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

// skipUnseen ends a rule whose subject never appeared. A tool that was not called might have sent it.
func (p *probe) skipUnseen() {
	const reason = "the server sent nothing that this rule is about"
	if slices.ContainsFunc(p.target.ToolUses(), func(use report.ToolUse) bool { return use.Outcome == report.ToolLeftOut }) {
		harness.Untested("name the tools that were left out with --tool", reason+", but not every tool was called")
	}
	harness.Skipf(reason)
}

// late declares a scenario that runs after the ordinary probes, to judge what was started earlier.
func (s *suite) late(id, title string, body func(*probe)) {
	s.stages[lateProbes] = append(s.stages[lateProbes], func() { s.each(id, title, body) })
}

// ahead declares work that is done in its turn for a late scenario, so that others run during its wait.
// It keeps what it starts in a memo. If it fails, the late scenario tries again and reports that.
func (s *suite) ahead(id string, start func(*probe)) {
	rule, _ := catalogue.Lookup(id)
	for _, revision := range rule.Revisions() {
		ginkgo.It("prepares", harness.Checks(id), harness.In(revision), harness.Preparing(), func(ctx ginkgo.SpecContext) {
			start(&probe{suite: s, ctx: ctx, revision: revision})
		})
	}
}

// traffic returns the log so far.
func (p *probe) traffic() traffic { return p.door.Traffic().Events(p.revision) }

// where returns the events that suit.
func (t traffic) where(suits func(*mcp.Event) bool) traffic {
	return slices.DeleteFunc(slices.Clone(t), func(e *mcp.Event) bool { return !suits(e) })
}

// ordinary leaves out the requests that were wrong on purpose, and what answered them.
func (t traffic) ordinary() traffic { return t.where(func(e *mcp.Event) bool { return !e.Probe }) }

// fromServer returns the server's messages whose content was kept: all, or those with one of the methods.
func (t traffic) fromServer(methods ...string) traffic {
	return t.where(func(e *mcp.Event) bool {
		return e.From == mcp.FromServer && e.Kind == mcp.KindMessage && !e.Cut && (methods == nil || slices.Contains(methods, e.Method))
	})
}

// results returns the server's results for ordinary requests: all, or those for one of the methods.
func (t traffic) results(methods ...string) traffic {
	return t.ordinary().fromServer().where(func(e *mcp.Event) bool {
		return e.IsResponse() && e.Error == nil && e.Request != nil && (methods == nil || slices.Contains(methods, e.Request.Method))
	})
}

// brokenAt ends the scenario with the event's exchange as its last.
func (p *probe) brokenAt(event *mcp.Event, want string, got ...string) {
	p.broken(&mcp.Reply{Record: event.Record}, want, got...)
}

func (p *probe) warnAt(event *mcp.Event, want string, got ...string) {
	p.warn(&mcp.Reply{Record: event.Record}, want, got...)
}
