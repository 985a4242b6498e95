package report

import (
	"fmt"
	"slices"
	"strings"

	"example.com/mcpconform/harness/catalogue"
)

// ExitCode is 2 for a partial run. Otherwise it is 1 for a failure, else 2 if something stayed
// undecided or the run tested too little, else 0.
func (r *Report) ExitCode() int {
	problems := r.problems()
	switch {
	case r.Partial != "":
		return 2
	case slices.ContainsFunc(r.Results, r.fails), slices.ContainsFunc(problems, func(p problem) bool { return p.Failure }):
		return 1
	case r.Counts()[Error] > 0, problems != nil:
		return 2
	}
	return 0
}

// fails reports whether the result fails the run.
func (r *Report) fails(result Result) bool {
	return !result.Known && (result.Status == Fail || (r.Strict && result.Status == Warn))
}

// tested reports whether any requirement got a verdict, or was at least observed.
func (r *Report) tested() bool {
	return slices.ContainsFunc(r.Results, func(result Result) bool { return result.judged() || result.Skipped == Noted })
}

// tried counts the checks that were run to their end, and the inconclusive ones among them.
func (r *Report) tried() (all, inconclusive int) {
	inconclusive = len(r.where(func(result Result) bool { return result.Skipped == Inconclusive }))
	return inconclusive + len(r.judged()), inconclusive
}

// largelyInconclusive holds if more than a quarter of what was tried proved nothing.
func (r *Report) largelyInconclusive() bool {
	all, inconclusive := r.tried()
	return 4*inconclusive > all
}

// problem keeps a run from being green, although it is no single check's verdict.
type problem struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Failure tells a problem that fails the run from one that leaves it undecided.
	Failure bool `json:"failure,omitzero"`
}

const outageProblem = "outage"

func (r *Report) problems() []problem {
	var problems []problem
	add := func(name, format string, args ...any) {
		problems = append(problems, problem{Name: name, Text: fmt.Sprintf(format, args...)})
	}
	outages := r.outages()
	for _, group := range outages {
		add(outageProblem, "%s: %s", group[0].Outage, group[0].explanation())
	}
	for _, tool := range r.tools(ToolFailed) {
		text := fmt.Sprintf("The tool %s failed with the arguments that were given: %s", tool.Name, tool.Reason)
		problems = append(problems, problem{Name: "tool " + tool.Name, Text: text, Failure: outages == nil})
	}
	for _, pattern := range r.Required {
		if unmet := r.unmet(pattern); unmet != "" {
			add("required "+pattern, "--require %s is not met: %s", pattern, unmet)
		}
	}
	if all, inconclusive := r.tried(); r.largelyInconclusive() {
		add("inconclusive", "The run proves too little: %d of the %d checks that were tried were skipped as inconclusive.", inconclusive, all)
	}
	if r.Partial != "" {
		add("partial", "This report is partial: %s.", r.Partial)
	}
	if !r.tested() {
		add("nothing tested", "Nothing was tested.")
	}
	return problems
}

// unmet says what a required id or prefix lacks, and is empty if it lacks nothing.
func (r *Report) unmet(pattern string) string {
	matching := r.where(func(result Result) bool { return catalogue.Matches([]string{pattern}, result.ID) && !r.leftOut(result) })
	if matching == nil {
		return "the run has no such check."
	}
	untested := matching.where(func(result Result) bool { return result.untested() })
	if untested == nil {
		return ""
	}
	return fmt.Sprintf("%s applied, but went untested (%s).", few(untested.ids(), 3), untested[0].explanation())
}

// LeaveOut turns the results of these ids and prefixes into skips, and has the reports say so.
func (r *Report) LeaveOut(patterns []string) {
	r.LeftOut = patterns
	for i, result := range r.Results {
		if r.leftOut(result) {
			r.Results[i] = Result{
				ID: result.ID, Revision: result.Revision, Transport: result.Transport, Level: result.Level, Scenario: result.Scenario,
				Status: Skip, Skipped: NotTested, Reason: "left out by --skip",
			}
		}
	}
}

func (r *Report) leftOut(result Result) bool {
	return len(r.LeftOut) > 0 && catalogue.Matches(r.LeftOut, result.ID)
}

// few lists the first names, and counts the others.
func few(names []string, shown int) string {
	if len(names)-1 > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
