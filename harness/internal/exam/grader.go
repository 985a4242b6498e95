// Package exam runs a client in the situations of the checks, and gathers their verdicts.
package exam

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
)

// DefaultTimeout leaves room for a client that waits ten seconds on a silent stdio server.
const DefaultTimeout = 20 * time.Second

// Grader grades one client. It plays a situation once in a revision, however often it is asked.
type Grader struct {
	Lab    *reference.Lab
	Client contract.Client
	// Front, if set, stands between the client and the recording of each run.
	Front contract.Front
	// Secrets learns those of each conversation, and redacts the results.
	Secrets *wire.Secrets
	// Timeout bounds one run of the client; zero means DefaultTimeout.
	Timeout time.Duration
	// Parallel is how many runs may overlap. With zero, DefaultParallel may, but no two sign-ins.
	Parallel int
	// Began and Ended, if set, hear of each run, one call at a time.
	Began func(situation string)
	Ended func(*Run)

	prepare sync.Once
	turns   *turns
	// fit is set once the client has kept the contract.
	fit atomic.Bool

	mu   sync.Mutex
	runs map[runKey]func() *Run
	// failure is the first error of the harness itself.
	failure error
}

// Selection picks what to grade. An empty list picks all.
type Selection struct {
	Only       []string
	Revisions  []mcp.Revision
	Situations []*clientcheck.Situation
}

func (s Selection) hasRevision(revision mcp.Revision) bool {
	return len(s.Revisions) == 0 || slices.Contains(s.Revisions, revision)
}

// situationsOf lists those to play for a check.
func (s Selection) situationsOf(check *clientcheck.Check) []*clientcheck.Situation {
	switch {
	case !catalogue.Matches(s.Only, check.ID) || !slices.ContainsFunc(check.Rule().Revisions(), s.hasRevision):
		return nil
	case len(s.Situations) == 0:
		return check.Played()
	case check.Everywhere:
		return s.Situations
	}
	return slices.DeleteFunc(check.Played(), func(situation *clientcheck.Situation) bool { return !slices.Contains(s.Situations, situation) })
}

// exam is one call of Grade.
type exam struct {
	*Grader
	Selection
	// stdio is set for a client that has no HTTP.
	stdio bool
	// unfit is the run that shows a client to keep the contract nowhere, or nil.
	unfit *Run
	// used holds, as keys, the runs that the selection needed.
	used sync.Map
}

// Grade plays the situations that the selection needs, and returns redacted results. Beside an
// error it returns those that were decided by then.
func (g *Grader) Grade(ctx context.Context, selection Selection) ([]report.Result, error) {
	g.prepare.Do(func() {
		g.Timeout, g.turns, g.runs = cmp.Or(g.Timeout, DefaultTimeout), newTurns(g.Parallel), map[runKey]func() *Run{}
	})
	checks := slices.DeleteFunc(clientcheck.All(), func(check *clientcheck.Check) bool { return len(selection.situationsOf(check)) == 0 })
	if len(checks) == 0 {
		return nil, errors.New("no requirement on clients is selected: `mcpconform list client` shows them, with their revisions")
	}
	e := &exam{Grader: g, Selection: selection}
	e.findTransport(ctx)
	findings := sideBySide(checks, func(check *clientcheck.Check) []report.Result {
		return slices.Concat(sideBySide(e.situationsOf(check), func(situation *clientcheck.Situation) []report.Result {
			return e.test(ctx, check, situation)
		})...)
	})
	var results []report.Result
	for i, check := range checks {
		found := slices.Concat(findings[i], e.elsewhere(ctx, check))
		results = append(results, e.merge(check, e.withoutExplained(check, found))...)
	}
	for i := range results {
		results[i].Redact(g.Secrets)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := cmp.Or(ctx.Err(), g.failure); err != nil {
		return slices.DeleteFunc(results, isOpen), err
	}
	return results, nil
}

// sideBySide applies a function to all items at once, and keeps their order.
func sideBySide[Item, Result any](items []Item, apply func(Item) Result) []Result {
	results := make([]Result, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() { results[i] = apply(item) })
	}
	running.Wait()
	return results
}
