package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/mcpconform/harness/catalogue"
)

// section is the findings under one heading: a group for each requirement, or for each of the user's cases.
type section struct {
	Title    string
	Findings []group
}

// The headings that findings stand under.
const (
	ownCases      = "Your own expectations"
	security      = "Security"
	breaksClients = "Breaks real clients"
	formal        = "Formal"
	staleEntries  = "Stale in the baseline"
	accepted      = "Accepted by the baseline"
)

// sections sorts the failures and warnings by what to fix first.
func (r *Report) sections() []section {
	var sections []section
	for _, title := range []string{ownCases, security, breaksClients, formal, staleEntries, accepted} {
		results := r.where(func(result Result) bool { return result.broken() && heading(result) == title })
		slices.SortStableFunc(results, func(a, b Result) int { return gravity(b) - gravity(a) })
		findings := results.by(func(result Result) string {
			if result.own() {
				return result.ID + " " + result.Scenario
			}
			return result.ID
		})
		if findings != nil {
			sections = append(sections, section{title, findings})
		}
	}
	return sections
}

func heading(result Result) string {
	switch {
	case result.Known:
		return accepted
	case result.Stale:
		return staleEntries
	case result.own():
		return ownCases
	}
	headings := map[catalogue.Impact]string{catalogue.Security: security, catalogue.Clients: breaksClients, catalogue.Formal: formal}
	return headings[impactOf(result.rule())]
}

// impactOf counts a broken promise that names no impact as one that breaks clients.
func impactOf(rule catalogue.Requirement) catalogue.Impact {
	return cmp.Or(rule.Impact, catalogue.Clients)
}

// gravity orders results by how much attention they need. What was not tested outranks a pass.
func gravity(result Result) int {
	return slices.Index([]string{
		"not applicable", "noted", "pass", "not tested", "inconclusive", "accepted", "stale", "warn", "error", "fail",
	}, result.label())
}

// outages has a group for each cause that stopped many checks. Its first result has the evidence, if any has.
func (r *Report) outages() []group {
	stopped := r.where(func(result Result) bool { return result.Outage != "" })
	slices.SortStableFunc(stopped, func(a, b Result) int { return min(len(b.Exchanges), 1) - min(len(a.Exchanges), 1) })
	return stopped.by(func(result Result) string { return result.Outage })
}

// undecided groups the other errors by their reason.
func (r *Report) undecided() []group {
	errors := r.where(func(result Result) bool { return result.Status == Error && result.Outage == "" })
	return errors.by(func(result Result) string { return result.Reason })
}

// untested groups what applies but has no verdict by what would test it, unless an outage explains it.
// Within and among the groups MUSTs come first, in the order of their impact.
func (r *Report) untested() []group {
	results := r.where(func(result Result) bool { return result.untested() && result.Outage == "" && !r.leftOut(result) })
	rank := func(result Result) int {
		if !result.must() {
			return len(catalogue.Impacts())
		}
		return slices.Index(catalogue.Impacts(), impactOf(result.rule()))
	}
	slices.SortStableFunc(results, func(a, b Result) int { return rank(a) - rank(b) })
	return results.by(func(result Result) string { return cmp.Or(result.Remedy, result.Reason) })
}

func (r *Result) must() bool { return r.Level == catalogue.Must || r.Level == catalogue.Promise }

// inapplicable holds the results of the requirements that bind this peer nowhere.
func (r *Report) inapplicable() group {
	var results group
	for _, same := range group(r.Results).by(func(result Result) string { return result.ID }) {
		if !slices.ContainsFunc(same, func(result Result) bool { return result.label() != "not applicable" }) {
			results = append(results, same...)
		}
	}
	return results
}

// exercised says how many requirements got a verdict, and where. It is empty if none did.
func (r *Report) exercised() string {
	judged := r.judged()
	if judged == nil {
		return ""
	}
	text := count(len(judged.ids()), "requirement") + " got a verdict"
	if revisions := judged.revisions(); revisions != nil {
		text += " in " + strings.Join(revisions, ", ")
	}
	if transports := judged.distinct(func(result Result) string { return result.Transport }); transports != nil {
		text += " over " + strings.Join(transports, " and ")
	}
	return text
}

func (r *Report) tools(outcome ToolOutcome) []ToolUse {
	return slices.DeleteFunc(slices.Clone(r.Tools), func(tool ToolUse) bool { return tool.Outcome != outcome })
}

// toolGroup is the tools that share an outcome and its reason.
type toolGroup struct {
	Outcome ToolOutcome
	Reason  string
	Names   []string
}

func (r *Report) toolGroups(outcome ToolOutcome) []toolGroup {
	var groups []toolGroup
	for _, tool := range r.tools(outcome) {
		i := slices.IndexFunc(groups, func(g toolGroup) bool { return g.Reason == tool.Reason })
		if i < 0 {
			i, groups = len(groups), append(groups, toolGroup{Outcome: outcome, Reason: tool.Reason})
		}
		groups[i].Names = append(groups[i].Names, tool.Name)
	}
	return groups
}

func toolOutcomes() []ToolOutcome {
	return []ToolOutcome{ToolFailed, ToolSucceeded, ToolErred, ToolLeftOut}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
