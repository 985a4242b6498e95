package tests

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/exam"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/sandbox"
)

var flawless = clientcheck.Flaw{Name: "flawless"}

// Every flawed client meets a sandbox. It gets the command's verdict there, or there is a reason
// why it cannot, and then it gets no pass. With -v the test prints the reasons.
func TestTheSandboxAgreesWithTheCommand(t *testing.T) {
	t.Parallel()
	lab := must(reference.Open(t.Context(), "sqlite"))
	t.Cleanup(func() { try(lab.Close()) })
	for _, check := range clientcheck.All() {
		t.Run(check.ID, func(t *testing.T) {
			t.Parallel()
			o := newOperator(t, check)
			if check.Sandbox == nil {
				o.expectNoVerdicts()
			} else {
				o.expectAgreement(lab)
			}
		})
	}
}

func (o *operator) expectAgreement(lab *reference.Lab) {
	g := NewWithT(o.t)
	for _, trial := range o.trials() {
		// Some further ways can show only a mistake.
		if status := o.follow(trial, flawless); trial.Hint == o.check.Sandbox || status != report.Skip {
			g.Expect(status).To(Equal(report.Pass), "the example client with %v", trial.quirks)
		}
	}
	for _, flaw := range o.check.Flaws {
		graded := o.gradeByCommand(lab, flaw)
		g.Expect(clientcheck.IsBroken(graded)).To(BeTrue(), flaw.Name)
		if flaw.Unseen == "" {
			g.Expect(o.seeFlaw(flaw)).To(Equal(graded), flaw.Name)
			continue
		}
		o.t.Logf("%s is unseen: %s", flaw.Name, flaw.Unseen)
		for _, trial := range o.trialsOf(flaw) {
			g.Expect(o.follow(trial, flaw)).To(Equal(report.Skip), "%s with %v", flaw.Name, trial.quirks)
		}
	}
	for _, variation := range o.check.Variations {
		g.Expect(o.follow(o.trials()[0], variation)).To(BeElementOf(report.Pass, report.Skip), variation.Name)
	}
}

// expectNoVerdicts is for a check without a hint, of which the sandbox must be unable to play any situation.
func (o *operator) expectNoVerdicts() {
	g := NewWithT(o.t)
	for _, flaw := range o.check.Flaws {
		situations := flaw.In
		if situations == nil {
			situations = o.check.Played()
		}
		signsIn := false
		for _, situation := range situations {
			lack := lackFor(situation)
			g.Expect(lack).NotTo(BeEmpty(), "the sandbox can play %s, so the check needs a hint", situation.Name)
			o.t.Logf("%s is out of reach: %s needs %s", flaw.Name, situation.Name, lack)
			signsIn = signsIn || situation.Ways != 0
		}
		ordinary := trial{Hint: &clientcheck.Hint{SignIn: signsIn, ByHand: byHand[o.check.ID] != nil}}
		g.Expect(o.follow(ordinary, flaw)).To(Equal(report.Skip), flaw.Name)
	}
}

// lackFor names what a situation needs and the sandbox does not have, or is empty.
func lackFor(situation *clientcheck.Situation) string {
	switch {
	case situation.Stdio:
		return "a stdio server"
	case situation.TestServer != nil || situation.Call != nil:
		return "the test server"
	case situation.Script != nil && !slices.Contains(sandbox.Quirks(), situation.Name):
		return "a script that is no quirk"
	case situation.UseBrowser:
		return "the addresses that the client opens"
	case situation.Ways != 0 && situation.Ways&clientcheck.Dynamic == 0, situation.After != nil && situation.After.Ways&clientcheck.Dynamic == 0:
		return "a client id that was handed over, or a metadata document"
	}
	return ""
}

func (o *operator) gradeByCommand(lab *reference.Lab, flaw clientcheck.Flaw) report.Status {
	grader := exam.Grader{Lab: lab, Client: flaw.Apply(contract.Example), Front: flaw.Front, Secrets: &wire.Secrets{}}
	selection := exam.Selection{Only: []string{o.check.ID}, Situations: flaw.In, Revisions: flaw.Revisions}
	return gravestOf(must(grader.Grade(o.t.Context(), selection)), o.check.ID)
}

func gravestOf(results []report.Result, id string) report.Status {
	status := report.Skip
	for _, result := range results {
		if result.ID == id && clientcheck.Graver(result.Status, status) {
			status = result.Status
		}
	}
	return status
}

func TestAClientThatReconnectsAtItsNextRequestPassesBoth(t *testing.T) {
	t.Parallel()
	lab := must(reference.Open(t.Context(), "sqlite"))
	t.Cleanup(func() { try(lab.Close()) })
	checks := clientcheck.All()
	o := newOperator(t, checks[slices.IndexFunc(checks, func(check *clientcheck.Check) bool { return check.ID == "client.session.reinitialize" })])
	lazy := o.check.Variations[0]
	g := NewWithT(t)
	g.Expect(lazy.Name).To(Equal("reconnects-at-next-request"))
	g.Expect(o.gradeByCommand(lab, lazy)).To(Equal(report.Pass))
	g.Expect(o.follow(o.trials()[0], lazy)).To(Equal(report.Pass))
}
