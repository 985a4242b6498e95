package protocol

import (
	"fmt"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/scenarios/internal/syntax"
)

// findings gathers what a rule finds in many subjects, to report it at once with the first exchange that shows it.
type findings struct{ breaches, doubts finding }

type finding struct {
	record *wire.Entry
	lines  []string
	known  map[string]bool
}

func (f *finding) add(record *wire.Entry, lines []string) {
	const most = 1000
	if f.lines == nil {
		f.record, f.known = record, map[string]bool{}
	}
	for _, line := range lines {
		if line = wire.Excerpt(line, 500); !f.known[line] && len(f.lines) < most {
			f.lines, f.known[line] = append(f.lines, line), true
		}
	}
}

// breach records what breaks the rule.
func (f *findings) breach(record *wire.Entry, lines ...string) { f.breaches.add(record, lines) }

// doubt records what only warns, even under a MUST.
func (f *findings) doubt(record *wire.Entry, lines ...string) { f.doubts.add(record, lines) }

// syntax records the fault of a string, if it has one.
func (f *findings) syntax(record *wire.Entry, subject string, fault syntax.Fault) {
	switch {
	case fault.Problem == "":
	case fault.Tolerated:
		f.doubt(record, subject+" "+fault.Problem)
	default:
		f.breach(record, subject+" "+fault.Problem)
	}
}

// report ends the scenario as broken if anything breaks the rule, and else warns of the doubts.
func (f *findings) report(p *probe, want string) {
	if f.breaches.lines != nil {
		p.broken(&mcp.Reply{Record: f.breaches.record}, want, f.breaches.lines...)
	}
	if f.doubts.lines != nil {
		p.warn(&mcp.Reply{Record: f.doubts.record}, want, f.doubts.lines...)
	}
}

// quoted shows a server's string in a finding.
func quoted(text string) string { return fmt.Sprintf("%.120q", text) }
