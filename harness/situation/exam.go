package situation

import (
	"context"
	"net/http"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/fault"
	"example.com/mcpconform/harness/internal/exam"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
)

// DefaultTimeout leaves room for a client that waits ten seconds on a silent stdio server.
const DefaultTimeout = exam.DefaultTimeout

// Exam grades one client.
type Exam struct {
	Lab    *reference.Lab
	Client Client
	// Helper is ignored.
	//
	// Deprecated: A program that imports this package is its own helper.
	Helper []string
	// Secrets learns those of each conversation, and redacts the results.
	Secrets *wire.Secrets

	// Only and Revisions select requirements; empty ones select all.
	Only      []string
	Revisions []mcp.Revision
	// Timeout bounds one run of the client; zero means DefaultTimeout.
	Timeout time.Duration
	// Parallel is how many runs may overlap; zero means one at a time.
	Parallel int
	// Progress, if set, hears of each run as it begins.
	Progress func(situation string)
	// Flaws stand between the client and the recording, and so count as its own.
	Flaws []fault.Fault
}

// Run plays the situations that the selection needs, and returns redacted results.
func (x Exam) Run(ctx context.Context) ([]report.Result, error) {
	grader := exam.Grader{
		Lab: x.Lab, Client: x.Client, Secrets: x.Secrets, Timeout: x.Timeout, Parallel: max(x.Parallel, 1),
		Began: x.Progress, Front: func(next http.Handler) http.Handler {
			var flaws fault.Proxy
			flaws.Set(x.Flaws...)
			return flaws.Front(next)
		},
	}
	return grader.Grade(ctx, exam.Selection{Only: x.Only, Revisions: x.Revisions})
}
