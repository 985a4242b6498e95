package clientcheck

import (
	"maps"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// Grade returns the gravest finding for each requirement and revision, in the order of the
// catalogue. Outside a situation, a requirement that is not put to the test has no verdict.
func Grade(conversation Conversation) []Verdict {
	h := read(conversation)
	var verdicts []Verdict
	for _, check := range All() {
		if check.reads(h.Situation) {
			verdicts = append(verdicts, check.grade(h)...)
		}
	}
	return verdicts
}

func (c *Check) grade(h *history) []Verdict {
	j := &judge{history: h, rule: c.Rule(), verdicts: map[mcp.Revision]Verdict{}}
	played := c.Tests(h.Situation)
	if why := h.unconcerned(); played && why != nil {
		j.skip(why)
		return slices.Collect(maps.Values(j.verdicts))
	}
	if c.Judge != nil {
		c.Judge(j)
	}
	maps.DeleteFunc(j.verdicts, func(revision mcp.Revision, found Verdict) bool {
		unearned := found.Status == report.Pass && h.Situation != nil && (h.Stopped || h.Situation.Ordinary && !h.Done)
		return unearned || !slices.Contains(j.rule.Revisions(), revision)
	})
	if played {
		c.conclude(j)
	}
	var verdicts []Verdict
	for _, revision := range slices.Sorted(maps.Keys(j.verdicts)) {
		verdicts = append(verdicts, j.verdicts[revision])
	}
	return verdicts
}

// unconcerned says why a client that ended by itself took no part in its situation, or is nil.
func (h *history) unconcerned() Skip {
	switch {
	case h.Situation == nil || h.Stopped:
		return nil
	// A program may refuse at its start a grant that it lacks.
	case len(h.exchanges) == 0 && h.Situation.Grant != "" && h.LackedScenario == "":
		return lacksGrant
	case len(h.exchanges) == 0:
		return nil
	}
	for _, capability := range h.Situation.Needs {
		if !h.declares(capability) {
			return undeclared(capability)
		}
	}
	if lack := h.Report.Lacks(); lack != "" {
		return LacksSteps(lack)
	}
	return nil
}

// LacksSteps is the verdict on a program that does not follow a situation's steps.
func LacksSteps(reason string) Skip {
	return untested("have it follow MCPCONFORM_STEPS, as docs/adapters.md describes", reason)
}

// conclude adds what the end of a run says about a check that it was played for.
func (c *Check) conclude(j *judge) {
	completes := slices.Contains(c.Completes, j.Situation)
	switch {
	case slices.ContainsFunc(slices.Collect(maps.Values(j.verdicts)), func(found Verdict) bool { return IsBroken(found.Status) }):
	case j.Stopped || len(j.exchanges) == 0:
		j.find(j.Undecided(j.rule), nil)
	case completes && !j.Done:
		want := "a completed tool call and exit status 0, as with an ordinary server"
		j.find(verdict.Broken(j.rule, verdict.Finding{Want: want, Got: "a client that " + j.Outcome}), nil)
	case completes && c.Judge == nil:
		j.pass()
	case len(j.verdicts) > 0:
	case c.Untested != nil:
		j.skip(c.Untested)
	case j.Done:
		j.skip(inconclusive("the client did nothing that puts this to the test"))
	default:
		j.skip(inconclusive("the client " + j.Outcome))
	}
}

// Undecided is the verdict where a run says nothing about the client, since it was stopped or broke down.
// An official adapter that leaves at once lacks the scenario, and is only not tested.
func (r Run) Undecided(rule catalogue.Requirement) report.Result {
	reason := "in the situation " + r.Situation.Name + " the client " + r.Outcome
	if r.LackedScenario != "" {
		return verdict.NotTested(rule, reason, "give the adapter the scenario "+r.LackedScenario)
	}
	undecided := verdict.Undecided(rule, reason)
	if r.Stopped {
		undecided.Remedy = "raise --timeout if the client is slow, or have it exit when it cannot go on"
	}
	return undecided
}
