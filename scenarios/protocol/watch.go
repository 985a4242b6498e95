package protocol

import (
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/report"
)

// traffic is a part of the ordered log of one revision on one transport.
type traffic []*mcp.Event

// judge applies a rule to the log, and returns how often it saw the rule's subject.
type judge func(p *probe, log traffic) (seen int)

// skipUnseen ends a rule whose subject never appeared. A tool that was not called might have sent it.
func (p *probe) skipUnseen() {
	const reason = "the server sent nothing that this rule is about"
	if slices.ContainsFunc(p.target.ToolUses(), func(use report.ToolUse) bool { return use.Outcome == report.ToolLeftOut }) {
		harness.Untested("name the tools that were left out with --tool", reason+", but not every tool was called")
	}
	harness.Skipf(reason)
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
