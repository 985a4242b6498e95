package exam

import (
	"cmp"
	"context"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// findings are a check's verdicts on a run. A pass counts only in a revision that the client speaks.
func (e *exam) findings(ctx context.Context, r *Run, check *clientcheck.Check) []report.Result {
	var results []report.Result
	for _, found := range r.verdicts() {
		revision := mcp.Revision(found.Revision)
		if found.ID != check.ID || !e.hasRevision(revision) {
			continue
		}
		if found.Status != report.Pass || e.unfit == nil && e.probe(ctx, revision).speaks() {
			results = append(results, r.describing(found.Result))
		}
	}
	return results
}

// seenIn are the findings in a run that the check does not depend on, and that cannot leave it open.
func (e *exam) seenIn(ctx context.Context, r *Run, check *clientcheck.Check) []report.Result {
	if r.Situation == clientcheck.Plain && r.wentAlong() {
		return nil
	}
	return slices.DeleteFunc(e.findings(ctx, r, check), isOpen)
}

func isOpen(result report.Result) bool {
	return result.Status == report.Skip || result.Status == report.Error
}

// elsewhere are the findings of a check that reads every run.
func (e *exam) elsewhere(ctx context.Context, check *clientcheck.Check) []report.Result {
	if !check.Everywhere {
		return nil
	}
	var results []report.Result
	for _, r := range e.usedRuns() {
		results = append(results, e.seenIn(ctx, r, check)...)
	}
	return results
}

// withoutExplained keeps one defect to one finding, if the check that explains this one was selected too.
func (e *exam) withoutExplained(check *clientcheck.Check, findings []report.Result) []report.Result {
	cause := check.ExplainedBy
	if cause == nil || !catalogue.Matches(e.Only, cause.ID) {
		return findings
	}
	isCause := func(found clientcheck.Verdict) bool {
		return found.ID == cause.ID && clientcheck.IsBroken(found.Status)
	}
	for _, r := range e.usedRuns() {
		if r.Situation != cause.In || !slices.ContainsFunc(r.verdicts(), isCause) {
			continue
		}
		skip := r.showing(verdict.NotTested(check.Rule(), "the finding of "+cause.ID+" explains what the client does here", "mend that first"))
		for i, finding := range findings {
			if finding.Revision == skip.Revision && clientcheck.IsBroken(finding.Status) {
				findings[i] = skip
			}
		}
	}
	return findings
}

// usedRuns are those that the selection has needed so far, in an order that does not depend on timing.
func (e *exam) usedRuns() []*Run {
	var runs []*Run
	for key := range e.used.Range {
		r, _ := key.(*Run)
		runs = append(runs, r)
	}
	order := clientcheck.Situations()
	slices.SortFunc(runs, func(a, b *Run) int {
		return cmp.Or(slices.Index(order, a.Situation)-slices.Index(order, b.Situation), cmp.Compare(a.Revision, b.Revision))
	})
	return runs
}

// describing adds where and how a result came about.
func (r *Run) describing(result report.Result) report.Result {
	result.Scenario, result.Seconds = r.Situation.Name+": the server "+r.Situation.Summary, r.Took.Seconds()
	if r.Situation == clientcheck.Plain {
		result.Scenario = r.Situation.Name + ": the server speaks only " + string(r.Revision)
	}
	if result.Transport = "http"; r.Stdio {
		result.Transport = "stdio"
	}
	return result
}

// showing gives a result the whole run as its evidence.
func (r *Run) showing(result report.Result) report.Result {
	result.Revision, result.Exchanges = string(r.Revision), r.Shown()
	return r.describing(result)
}

// merge gives a requirement, in each revision, its distinct failures and warnings, else what was
// undecided, else a pass. If that leaves it with nothing, it gets the skip that says most.
func (e *exam) merge(check *clientcheck.Check, findings []report.Result) []report.Result {
	var results []report.Result
	for _, revision := range check.Rule().Revisions() {
		results = append(results, mergeRevision(findings, string(revision))...)
	}
	switch {
	case len(results) > 0:
		return results
	case len(findings) == 0:
		findings = append(findings, verdict.NotTested(check.Rule(), "no situation of the selection is played in the selected revisions", ""))
	}
	best := slices.MaxFunc(findings, func(a, b report.Result) int { return weight(a) - weight(b) })
	best.Revision = report.AnyRevision
	return []report.Result{best}
}

func mergeRevision(findings []report.Result, revision string) []report.Result {
	var broken, other []report.Result
	for _, finding := range findings {
		switch {
		case finding.Revision != revision || finding.Status == report.Skip:
		case !clientcheck.IsBroken(finding.Status):
			if other == nil || clientcheck.Graver(finding.Status, other[0].Status) {
				other = []report.Result{finding}
			}
		case !slices.ContainsFunc(broken, func(known report.Result) bool { return known.Got == finding.Got }):
			broken = append(broken, finding)
		}
	}
	if broken != nil {
		return broken
	}
	return other
}

func weight(open report.Result) int {
	kinds := []report.SkipKind{report.NotApplicable, report.Noted, report.NotTested, report.Inconclusive}
	if open.Status == report.Error {
		return len(kinds)
	}
	return slices.Index(kinds, open.Skipped)
}
