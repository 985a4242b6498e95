package report

import (
	"fmt"
	"io"
	"strings"

	"example.com/mcpconform/clients/wire"
)

// Console says how a report is shown on a screen.
type Console struct {
	// Colour uses ANSI colours.
	Colour bool
	// Verbose lists the passes and skips too, shows every finding in full, and shortens no list.
	Verbose bool
}

// screen is a report on its way to a console.
type screen struct {
	strings.Builder
	Colour, Verbose bool
	report          *Report
}

// Write shows what stopped the run, the findings in detail, and then a summary that fits a screen.
func (c Console) Write(w io.Writer, r *Report) error {
	s := &screen{Colour: c.Colour, Verbose: c.Verbose, report: r.inert()}
	s.outages()
	if c.Verbose {
		s.passesAndSkips()
	}
	s.details()
	s.summary()
	_, err := io.WriteString(w, s.String())
	return err
}

func (s *screen) outages() {
	for _, stopped := range s.report.outages() {
		first := stopped[0]
		fmt.Fprintf(s, "\n%s %s\n", s.label(Result{Status: Error}), wire.Excerpt(first.Outage, 200))
		field(&s.Builder, "why", first.Reason)
		midway := s.report.tested() && first.Exchanges != nil
		if midway {
			field(&s.Builder, "during", first.ID+": "+first.Scenario)
		}
		if midway || s.Verbose {
			field(&s.Builder, "wire", transcript(s.evidence(first), len(first.Exchanges)))
		}
		field(&s.Builder, "fix", first.Remedy)
		if midway {
			field(&s.Builder, "rerun", first.Rerun)
		}
	}
}

func (s *screen) passesAndSkips() {
	seen := s.report.where(func(r Result) bool { return r.Status == Pass || r.Skipped == Noted })
	for _, same := range seen.by(func(r Result) string { return r.ID + r.Scenario + r.Reason }) {
		first := same[0]
		fmt.Fprintf(s, "%s %s  %s  %s\n", s.label(first), first.ID, same.places(), wire.Excerpt(first.Scenario+". "+first.Reason, 400))
	}
	skips := s.report.where(func(r Result) bool { return r.Status == Skip && r.Skipped != Noted })
	for _, same := range skips.by(func(r Result) string { return r.label() + r.Reason }) {
		fmt.Fprintf(s, "%s %s: %s\n", s.label(same[0]), strings.Join(same.ids(), ", "), wire.Excerpt(same.explanation(), 600))
	}
}

func (s *screen) details() {
	for _, section := range s.report.sections() {
		for _, finding := range section.Findings {
			for _, same := range finding.by(func(r Result) string { return fmt.Sprint(r.Status, r.Scenario) }) {
				if first := same[0]; s.Verbose || !first.Stale && (s.report.fails(first) || !first.Known && section.Title != formal) {
					s.finding(same)
				}
			}
		}
	}
	for _, same := range s.report.undecided() {
		s.block(s.few(same.ids(), 2), same[0])
	}
}

// finding shows what one scenario found. Where revisions want different things, the first stands for all.
func (s *screen) finding(results group) {
	for i, same := range results.by(func(r Result) string { return r.Want }) {
		if i == 0 || s.Verbose {
			s.block(strings.TrimSpace(same[0].ID+"  "+same.places()), same[0])
		} else {
			field(&s.Builder, "also", same.places()+": "+gist(same[0], 2*lineWidth))
		}
	}
}

func (s *screen) block(title string, result Result) {
	fmt.Fprintf(s, "\n%s %s\n%s", s.label(result), title, result.details(s.evidence(result)))
}

func (s *screen) evidence(result Result) []step {
	if s.Verbose {
		return lastSteps(result.Exchanges, shownExchanges)
	}
	return keySteps(result)
}

func (s *screen) label(result Result) string {
	colours := map[string]string{"pass": "1;32", "fail": "1;31", "stale": "1;31", "warn": "1;33", "error": "1;35"}
	colour, marked := colours[result.label()]
	if !marked {
		colour = "1;90"
	}
	return s.paint(colour, strings.ToUpper(result.label()))
}

func (s *screen) paint(code, text string) string {
	if !s.Colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (s *screen) few(names []string, shown int) string {
	if s.Verbose {
		shown = len(names)
	}
	return few(names, shown)
}
