package report

import (
	"fmt"
	"slices"
	"strings"
)

// What the summary spends on each part, unless it is verbose.
const (
	lineWidth     = 120
	namesInALine  = 4
	untestedLines = 8
	toolLines     = 3
)

// The headings of the summary, beside those of the findings.
const (
	undecided = "Undecided"
	exercised = "Exercised"
	notTested = "Not tested"
)

var outcomeWords = map[ToolOutcome]string{
	ToolFailed: "that failed", ToolSucceeded: "that succeeded", ToolErred: "that only erred", ToolLeftOut: "left out",
}

// summary lists the findings, one line for each requirement, then what was exercised and what was not.
func (s *screen) summary() {
	var parts []part
	for _, section := range s.report.sections() {
		parts = append(parts, s.part(section.Title, func(s *screen) { s.findings(section) }, func(s *screen) { s.findingIDs(section) }))
	}
	parts = append(parts,
		s.part("", (*screen).sdkDefaults, nil),
		s.part(undecided, (*screen).undecided, (*screen).undecidedCount),
		s.part(exercised, (*screen).exercised, (*screen).exercisedCounts),
		s.part(notTested, (*screen).untested, (*screen).untestedIDs),
		s.part("", (*screen).inapplicable, nil),
		s.part("", (*screen).conclusion, nil),
	)
	s.fit(parts)
}

func (s *screen) sdkDefaults() {
	if known := s.report.where(func(r Result) bool { return r.broken() && !r.Known && !r.Stale && r.sdkDefaults() != nil }); known != nil {
		s.inline("Defaults of some SDKs", s.few(known.ids(), 2*namesInALine))
	}
}

func (s *screen) conclusion() {
	if s.report.LeftOut != nil {
		s.inline("Left out by --skip", strings.Join(s.report.LeftOut, ", "))
	}
	for _, problem := range s.report.problems() {
		if problem.Name != outageProblem {
			fmt.Fprintln(s, s.paint("1;31", clip(problem.Text, 600)))
		}
	}
	fmt.Fprintln(s, s.report.Summary())
}

func (s *screen) heading(title string) { fmt.Fprintln(s, s.paint("1", title)) }

// inline writes a heading with its one line.
func (s *screen) inline(title, text string) {
	fmt.Fprintln(s, s.paint("1", title+":"), clip(text, len(text)))
}

// line writes one indented line of at most about limit bytes.
func (s *screen) line(limit int, text string) {
	if s.Verbose {
		limit = len(text)
	}
	fmt.Fprintf(s, "  %s\n", clip(text, limit))
}

func (s *screen) findings(section section) {
	ids := slices.Concat(section.Findings...).ids()
	if section.Title == accepted {
		s.inline(accepted, s.few(ids, namesInALine))
		return
	}
	s.heading(section.Title)
	width := len(slices.MaxFunc(ids, func(a, b string) int { return len(a) - len(b) }))
	for _, finding := range section.Findings {
		first := finding[0]
		fmt.Fprintf(s, "  %s %-*s  %s\n", s.label(first), width, first.ID, s.report.headline(finding, lineWidth-width-len("  FAIL   ")))
	}
}

// headline is the gist of a finding, after its revision if it shows in only one of those that were checked.
func (r *Report) headline(finding group, limit int) string {
	first, revisions := finding[0], finding.revisions()
	others := r.where(func(other Result) bool {
		return other.ID == first.ID && (other.untested() || other.Status == Error || other.Known)
	})
	if len(revisions) != 1 || len(r.judged().revisions()) < 2 || others != nil || first.own() || first.Stale {
		return gist(first, limit)
	}
	only := "only in " + revisions[0] + ": "
	return only + gist(first, limit-len(only))
}

// gist puts a finding in about limit bytes, and leaves room for what came back.
func gist(result Result, limit int) string {
	text := result.Reason
	if result.Want != "" {
		want, _, several := strings.Cut(result.Want, "\n")
		got := strings.ReplaceAll(result.Got, "\n", "; ")
		if several {
			got, _, _ = strings.Cut(result.Got, "\n")
		}
		text = "want " + clip(want, max(limit*3/5, limit-len(got)-len("want , got "))) + ", got " + got
	}
	if result.own() {
		text = result.Scenario + ": " + text
	}
	return clip(text, limit)
}

func (s *screen) undecided() {
	outages, others := s.report.outages(), s.report.undecided()
	if outages == nil && others == nil {
		return
	}
	s.heading(undecided)
	for _, stopped := range outages {
		s.line(2*lineWidth, count(len(stopped.ids()), "requirement")+", for the reason at the top: "+stopped[0].Outage)
	}
	for _, same := range others {
		s.line(3*lineWidth, s.few(same.ids(), 1)+": "+same[0].Reason)
	}
}

func (s *screen) exercised() {
	if s.report.exercised() == "" && s.report.Tools == nil {
		return
	}
	s.heading(exercised)
	if text := s.report.exercised(); text != "" {
		s.line(2*lineWidth, text)
	}
	for _, outcome := range toolOutcomes() {
		title := "tools " + outcomeWords[outcome]
		groups := s.report.toolGroups(outcome)
		if len(groups) > toolLines && !s.Verbose {
			others := toolGroup{Reason: "-v says why"}
			for _, group := range groups[toolLines-1:] {
				others.Names = append(others.Names, group.Names...)
			}
			groups = append(groups[:toolLines-1], others)
		}
		for _, group := range groups {
			text := title + ": " + s.few(group.Names, 2*namesInALine)
			if group.Reason != "" && outcome != ToolFailed {
				text += " (" + clip(group.Reason, lineWidth) + ")"
			}
			s.line(3*lineWidth, text)
		}
	}
}

// untested names the MUSTs that apply but have no verdict, with what would test them, and counts the rest.
func (s *screen) untested() {
	var musts []group
	var others group
	for _, same := range s.report.untested() {
		if binding := same.where(func(r Result) bool { return r.must() }); binding != nil {
			musts = append(musts, binding)
		}
		others = append(others, same.where(func(r Result) bool { return !r.must() })...)
	}
	if musts == nil && others == nil {
		return
	}
	s.heading(notTested)
	for i, same := range musts {
		if i == untestedLines-1 && len(musts) > untestedLines && !s.Verbose {
			s.line(3*lineWidth, "MUST "+few(s.partly(slices.Concat(musts[i:]...)), 2*namesInALine)+": -v says why")
			break
		}
		s.line(3*lineWidth, "MUST "+s.few(s.partly(same), namesInALine)+": "+same.explanation())
	}
	if others != nil {
		s.line(2*lineWidth, "below MUST: "+s.few(others.ids(), namesInALine))
	}
}

// partly lists the ids, and marks those that another scenario or revision did test.
func (s *screen) partly(untested group) []string {
	ids, judged := untested.ids(), s.report.judged().ids()
	for i, id := range ids {
		if slices.Contains(judged, id) {
			ids[i] += " (in part)"
		}
	}
	return ids
}

func (s *screen) inapplicable() {
	results := s.report.inapplicable()
	if results == nil || s.report.outages() != nil {
		return
	}
	var text strings.Builder
	text.WriteString(count(len(results.ids()), "requirement"))
	for _, same := range results.by(func(r Result) string { return r.Reason }) {
		// A reason is worth its room if it accounts for a good part.
		if same[0].Undeclared == "" && 4*len(same.ids()) > len(results.ids()) {
			text.WriteString("; " + clip(same[0].Reason, 2*lineWidth))
		}
	}
	if features := results.distinct(func(r Result) string { return r.Undeclared }); features != nil {
		text.WriteString("; not declared: " + strings.Join(features, ", "))
	}
	s.inline("Not applicable", text.String())
}
