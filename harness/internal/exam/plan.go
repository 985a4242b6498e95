package exam

import (
	"context"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// test plays one situation for one check, in the revisions that both need.
func (e *exam) test(ctx context.Context, check *clientcheck.Check, situation *clientcheck.Situation) []report.Result {
	rule := check.Rule()
	switch {
	case e.unfit != nil:
		return e.testUnfit(ctx, check)
	case e.stdio && (check.HTTP || situation.NeedsHTTP()):
		return []report.Result{verdict.NotApplicable(rule, "the client sends nothing to an HTTP address, and is graded on stdio")}
	}
	var results []report.Result
	var unspoken []*Run
	revisions := e.candidates(rule, situation)
	for len(revisions) > 0 {
		revision := revisions[0]
		switch probe := e.probe(ctx, revision); {
		case probe.speaks():
			found, played := e.attempt(ctx, check, situation, revision)
			results, revisions = append(results, found...), remaining(revisions, situation, played)
			continue
		case probe.unclear():
			results = append(results, probe.showing(probe.Undecided(rule)))
		default:
			unspoken = append(unspoken, probe)
		}
		revisions = revisions[1:]
	}
	if len(results) == 0 && len(unspoken) > 0 {
		results = append(results, notSpoken(rule, unspoken...))
	}
	// What a client tries before it is refused, or falls back, shows in the probes of other revisions.
	if situation == clientcheck.Plain {
		for _, probe := range sideBySide(probeOrder, func(revision mcp.Revision) *Run { return e.probe(ctx, revision) }) {
			results = append(results, e.seenIn(ctx, probe, check)...)
		}
	}
	return results
}

// candidates are the revisions in which a situation may test a requirement, the newest first.
func (e *exam) candidates(rule catalogue.Requirement, situation *clientcheck.Situation) []mcp.Revision {
	revisions := slices.DeleteFunc(rule.Revisions(), func(revision mcp.Revision) bool {
		return !situation.Covers(revision) || !e.hasRevision(revision)
	})
	slices.Reverse(revisions)
	return revisions
}

// remaining are the candidates that are left after an attempt in the first. What cannot be played
// in the modern revision may yet be played in a legacy one.
func remaining(revisions []mcp.Revision, situation *clientcheck.Situation, played bool) []mcp.Revision {
	if situation.EachRevision || revisions[0].Modern() && (situation.EachEra || !played) {
		return revisions[1:]
	}
	return nil
}

// attempt plays a situation in a revision that the client speaks, if nothing is in the way.
func (e *exam) attempt(ctx context.Context, check *clientcheck.Check, situation *clientcheck.Situation, revision mcp.Revision) (_ []report.Result, played bool) {
	r, why := e.playAfterControls(ctx, situation, revision)
	if why != nil {
		return []report.Result{why(check.Rule())}, false
	}
	results := e.findings(ctx, r, check)
	if situation.Lacking != nil && !r.Done {
		results = append(slices.DeleteFunc(results, isOpen), r.obstacle()(check.Rule()))
	}
	return results, true
}

// playAfterControls returns the run, or else why there is none.
func (e *exam) playAfterControls(ctx context.Context, situation *clientcheck.Situation, revision mcp.Revision) (*Run, clientcheck.Skip) {
	key := runKey{situation, revision, revision, e.stdio || situation.Stdio}
	if situation.BothEras || situation.LegacyServer {
		legacy := e.newestLegacy(ctx)
		switch {
		case legacy.unclear():
			return nil, legacy.obstacle()
		case !legacy.speaks():
			return nil, func(rule catalogue.Requirement) report.Result {
				return legacy.showing(verdict.NotApplicable(rule, "the client speaks only "+string(revision)))
			}
		case situation.LegacyServer:
			key.served = legacy.Revision
		}
	}
	var control *Run
	for _, earlier := range situation.Controls() {
		var why clientcheck.Skip
		if control, why = e.playAfterControls(ctx, earlier, revision); why != nil {
			return nil, why
		}
		if !control.Done || control.Report.Lacks() != "" {
			return nil, control.obstacle()
		}
	}
	return e.run(ctx, key, control), nil
}

// obstacle is the verdict of all that comes after a run in which the client did not do as it was asked.
func (r *Run) obstacle() clientcheck.Skip {
	var why clientcheck.Skip
	switch situation := r.Situation; {
	// A client without OAuth is skipped, but one whose sign-in breaks down has not been tested.
	case r.Stopped, len(r.Exchanges) == 0 && !situation.Stdio, situation.Ordinary && r.progress.SignInBegun:
		why = r.Undecided
	case r.Done:
		why = clientcheck.LacksSteps(r.Report.Lacks())
	case situation.Lacking != nil:
		why = situation.Lacking
	default:
		why = func(rule catalogue.Requirement) report.Result {
			return verdict.Inconclusive(rule, "in the situation "+situation.Name+", which comes first, the client "+r.Outcome)
		}
	}
	return func(rule catalogue.Requirement) report.Result { return r.showing(why(rule)) }
}

func notSpoken(rule catalogue.Requirement, probes ...*Run) report.Result {
	var names []string
	for _, probe := range probes {
		names = append(names, string(probe.Revision))
	}
	return probes[0].showing(verdict.NotApplicable(rule, "the client does not complete a tool call in "+strings.Join(names, " or ")))
}

// testUnfit keeps what a client that speaks no revision was seen to break, and decides nothing else.
func (e *exam) testUnfit(ctx context.Context, check *clientcheck.Check) []report.Result {
	var results []report.Result
	for _, probe := range e.usedRuns() {
		results = append(results, e.seenIn(ctx, probe, check)...)
	}
	if len(results) > 0 {
		return results
	}
	remedy := "have it connect to {url} or $MCPCONFORM_URL, list the tools, call $MCPCONFORM_TOOL, and exit with status 0"
	if e.unfit.Stopped {
		remedy = "raise --timeout if the client is slow; else " + remedy
	}
	reason := "with an ordinary server the client " + e.unfit.Outcome
	undecided := e.unfit.showing(verdict.Outage(check.Rule(), "The client does not keep the contract", reason, remedy))
	undecided.Revision = report.AnyRevision
	return []report.Result{undecided}
}
