package selftest

import (
	"context"
	"sync"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/exam"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
)

// Clients makes the trials of the checks on clients: our own client with each flaw.
type Clients struct {
	Lab *reference.Lab
	// Helper is ignored.
	//
	// Deprecated: A program that imports this package is its own helper.
	Helper []string

	prepare  sync.Once
	flawless *exam.Grader
}

// Trials returns one trial for the example client, and one for each flaw and variation. Only
// running them needs the fields of c.
func (c *Clients) Trials() []Trial {
	trials := []Trial{{Name: "example-client", Summary: "is the example client", Run: c.control(exam.Selection{})}}
	for _, check := range clientcheck.All() {
		for _, flaw := range check.Flaws {
			selection := exam.Selection{Only: []string{check.ID}, Situations: flaw.In, Revisions: flaw.Revisions}
			trials = append(trials, Trial{
				Name: flaw.Name, Summary: flaw.Summary, Check: check.ID, Run: c.flawed(flaw, selection), Control: c.control(selection),
			})
		}
		for _, flaw := range check.Variations {
			selection := exam.Selection{Situations: flaw.In, Revisions: flaw.Revisions}
			trials = append(trials, Trial{Name: flaw.Name, Summary: flaw.Summary, Run: c.flawed(flaw, selection)})
		}
	}
	return trials
}

// control grades the client as it is. All trials share its runs.
func (c *Clients) control(selection exam.Selection) func(context.Context) ([]report.Result, error) {
	return func(ctx context.Context) ([]report.Result, error) {
		c.prepare.Do(func() { c.flawless = c.grader() })
		return c.flawless.Grade(ctx, selection)
	}
}

func (c *Clients) flawed(flaw clientcheck.Flaw, selection exam.Selection) func(context.Context) ([]report.Result, error) {
	return func(ctx context.Context) ([]report.Result, error) {
		grader := c.grader()
		grader.Client, grader.Front = flaw.Apply(grader.Client), flaw.Front
		return grader.Grade(ctx, selection)
	}
}

func (c *Clients) grader() *exam.Grader {
	return &exam.Grader{Lab: c.Lab, Client: contract.Example, Secrets: &wire.Secrets{}, Parallel: exam.DefaultParallel}
}
