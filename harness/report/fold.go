package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// screenRows is the height of the summary, on a screen that is lineWidth wide.
const screenRows = 24

// foldOrder lists the parts of the summary that have a short form, the least urgent first.
var foldOrder = []string{formal, exercised, notTested, staleEntries, undecided, breaksClients, security, ownCases}

// part is a piece of the summary in full and in short, with the rows that each takes.
type part struct {
	title               string
	full, short         string
	fullRows, shortRows int
	folded              bool
}

// part writes both forms of a piece. The short one may be nil.
func (s *screen) part(title string, full, short func(*screen)) part {
	p := part{title: title}
	if p.full, p.fullRows = s.draft(full); short != nil && p.full != "" {
		p.short, p.shortRows = s.draft(short)
	}
	return p
}

// draft counts the rows without colours, whose codes take no room.
func (s *screen) draft(write func(*screen)) (text string, rows int) {
	shown, plain := &screen{Colour: s.Colour, Verbose: s.Verbose, report: s.report}, &screen{Verbose: s.Verbose, report: s.report}
	write(shown)
	write(plain)
	for line := range strings.Lines(plain.String()) {
		// A line that was clipped ends in an ellipsis and a line break, which are not counted.
		rows += 1 + max(0, utf8.RuneCountInString(line)-3)/lineWidth
	}
	return shown.String(), rows
}

// fit writes the summary, with as many parts in short as one screen demands. Those stand in full above it.
func (s *screen) fit(parts []part) {
	rows := 0
	for _, p := range parts {
		rows += p.fullRows
	}
	for _, title := range foldOrder {
		at := slices.IndexFunc(parts, func(p part) bool { return p.title == title && p.shortRows < p.fullRows })
		if at >= 0 && rows > screenRows && !s.Verbose {
			parts[at].folded = true
			rows -= parts[at].fullRows - parts[at].shortRows
		}
	}
	var above, summary strings.Builder
	for _, p := range parts {
		if p.folded {
			above.WriteString(p.full)
			summary.WriteString(p.short)
		} else {
			summary.WriteString(p.full)
		}
	}
	if above.Len() > 0 {
		s.WriteString("\n" + above.String())
	}
	s.WriteString("\n" + summary.String())
}

// findingIDs names every requirement of a section, under its status.
func (s *screen) findingIDs(section section) {
	var firsts group
	for _, finding := range section.Findings {
		firsts = append(firsts, finding[0])
	}
	s.heading(section.Title + ", in full above")
	for _, same := range firsts.by(func(r Result) string { return r.label() }) {
		names := same.ids()
		if same[0].own() {
			names = []string{fmt.Sprintf("%d in %s", len(same), strings.Join(names, ", "))}
		}
		line, width := "  "+s.label(same[0]), len("  "+same[0].label())
		for word := range strings.FieldsSeq(strings.Join(names, ", ")) {
			if width+1+len(word) > lineWidth {
				fmt.Fprintln(s, line)
				line, width = "      ", len("      ")
			}
			line, width = line+" "+word, width+1+len(word)
		}
		fmt.Fprintln(s, line)
	}
}

func (s *screen) undecidedCount() {
	results := slices.Concat(slices.Concat(s.report.outages(), s.report.undecided())...)
	s.inline(undecided, count(len(results.ids()), "requirement")+", for the reasons above")
}

func (s *screen) exercisedCounts() {
	counts := []string{count(len(s.report.judged().ids()), "requirement")}
	for _, outcome := range toolOutcomes() {
		if tools := s.report.tools(outcome); len(tools) > 0 {
			counts = append(counts, count(len(tools), "tool")+" "+outcomeWords[outcome])
		}
	}
	s.inline(exercised, strings.Join(counts, ", "))
}

func (s *screen) untestedIDs() {
	results := slices.Concat(s.report.untested()...)
	s.heading(notTested + ", with what would test it above")
	var lists []string
	if musts := results.where(func(r Result) bool { return r.must() }); musts != nil {
		lists = append(lists, "MUST "+few(s.partly(musts), namesInALine))
	}
	if others := results.where(func(r Result) bool { return !r.must() }); others != nil {
		lists = append(lists, fmt.Sprint(len(others.ids()), " below MUST"))
	}
	s.line(2*lineWidth, strings.Join(lists, "; "))
}
