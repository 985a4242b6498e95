package report

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
)

// String shows a result in full: rule, want, got, the exchanges, the usual fix and how to run it again.
func (r *Result) String() string {
	heading := strings.TrimSpace(strings.ToUpper(string(r.Status)) + " " + r.ID + "  " + r.where())
	return heading + "\n" + r.details(lastSteps(r.Exchanges, shownExchanges))
}

func (r *Result) details(shown []step) string {
	var text strings.Builder
	field(&text, "check", r.Scenario)
	field(&text, "rule", citation(r.rule()))
	if r.Want == "" {
		field(&text, "why", r.explanation())
	}
	field(&text, "want", r.Want)
	field(&text, "got", r.Got)
	field(&text, "wire", transcript(shown, len(r.Exchanges)))
	if r.broken() && !r.Stale {
		field(&text, "fix", r.fix())
		field(&text, "sdk", strings.Join(r.sdkDefaults(), "\n"))
	}
	field(&text, "rerun", r.Rerun)
	return text.String()
}

// explanation is the reason, followed by the remedy if there is one.
func (r *Result) explanation() string {
	if r.Remedy == "" {
		return r.Reason
	}
	return r.Reason + "; " + r.Remedy
}

func (r *Result) fix() string { return cmp.Or(r.Fix, r.rule().Fix) }

func citation(rule catalogue.Requirement) string {
	return fmt.Sprintf("%s, %s: %s", rule.Source, rule.Level, rule.Rule)
}

// field writes a labelled value. A peer's text loses the control characters that could drive a terminal.
func field(text *strings.Builder, label, value string) {
	for line := range strings.Lines(value) {
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
		fmt.Fprintf(text, "  %-6s %s%s\n", label, indent, wire.Excerpt(line, 2000))
		label = ""
	}
}
