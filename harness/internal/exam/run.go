package exam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/helper"
)

// Run is what a client did in one situation. It holds secrets.
type Run struct {
	clientcheck.Conversation
	Stdio bool
	Took  time.Duration

	progress clientcheck.Progress
	verdicts func() []clientcheck.Verdict
}

// runKey names a run. It is judged by one revision, and a legacy server serves another.
type runKey struct {
	situation        *clientcheck.Situation
	revision, served mcp.Revision
	stdio            bool
}

// run plays a situation, unless that has been done. control is the run that it comes after, or nil.
func (e *exam) run(ctx context.Context, key runKey, control *Run) *Run {
	e.mu.Lock()
	if e.runs[key] == nil {
		e.runs[key] = sync.OnceValue(func() *Run { return e.playFairly(ctx, key, control) })
	}
	play := e.runs[key]
	e.mu.Unlock()
	r := play()
	e.used.Store(r, true)
	return r
}

// playFairly gives a client that broke down at its start among others a second try, alone: it may
// need a port or a file for itself.
func (e *exam) playFairly(ctx context.Context, key runKey, control *Run) *Run {
	r := &Run{Stdio: key.stdio}
	r.Situation, r.Revision = key.situation, key.revision
	if control != nil {
		r.Control, r.ControlOpened = control.Exchanges, control.Opened
	}
	shared, err := e.play(ctx, key, r, false)
	if err == nil && shared && len(r.Exchanges) == 0 && !r.Stopped && e.fit.Load() && key.stdio == e.stdio {
		if _, err = e.play(ctx, key, r, true); len(r.Exchanges) > 0 {
			e.turns.single.Store(true)
		}
	}
	r.Teach(e.Secrets)
	r.verdicts = sync.OnceValue(func() []clientcheck.Verdict { return clientcheck.Grade(r.Conversation) })
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil {
		r.Stopped, e.failure = true, cmp.Or(e.failure, fmt.Errorf("%s: %w", key.situation.Name, err))
	} else if e.Ended != nil {
		e.Ended(r)
	}
	return r
}

// play runs the client once, against a server of its own, and reports whether others ran beside it.
func (g *Grader) play(ctx context.Context, key runKey, r *Run, alone bool) (shared bool, err error) {
	turn, err := g.turns.take(ctx, key.situation.Ways != 0, alone)
	if err != nil {
		return false, err
	}
	defer turn.end()
	g.announce(key.situation)
	server, err := g.serve(ctx, key, turn.started)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, server.close()) }()
	kit, err := helper.Open()
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, kit.Close()) }()
	errand := key.situation.Errand(key.revision)
	errand.Server, errand.Browser = server.endpoint, kit.Browser
	if key.stdio {
		if errand.Server, err = kit.Stdio(server.endpoint, key.situation.Process); err != nil {
			return false, err
		}
	}

	started := time.Now()
	limited, cancel := context.WithTimeout(ctx, g.Timeout)
	defer cancel()
	failure := g.Client(limited, errand)
	r.Took = time.Since(started)
	ending := r.readEnding(failure, limited.Err() != nil, g.Timeout)
	recorded := server.recording()
	r.Exchanges, r.Taken, r.Forgotten = recorded.Exchanges, recorded.Taken, recorded.Forgotten
	r.Opened, r.Processes = kit.Opened(), kit.Events()
	r.readErrand(errand, ending)
	return turn.shared, ctx.Err()
}

func (g *Grader) announce(situation *clientcheck.Situation) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.Began != nil {
		g.Began(situation.Name)
	}
}

// readEnding notes how the client ended, and returns that in words.
func (r *Run) readEnding(failure error, late bool, timeout time.Duration) string {
	exit, exited := errors.AsType[*exec.ExitError](failure)
	// No program kills itself, so that was a person or a lack of memory.
	killed := exited && strings.HasSuffix(exit.String(), "signal: killed")
	r.Stopped = late || killed
	r.Whole, r.Succeeded = !r.Stopped, !r.Stopped && failure == nil
	switch {
	case late:
		stopped := fmt.Sprintf("was stopped after %s (--timeout)", timeout)
		if _, printed, found := strings.Cut(fmt.Sprint(failure), ";"); found {
			stopped += ";" + printed
		}
		return stopped
	case failure != nil:
		return "ended with " + failure.Error()
	}
	return "exited with status 0"
}

// readErrand notes how far the client came.
func (r *Run) readErrand(errand contract.Errand, ending string) {
	r.Output, r.Report = errand.Script.Output(), errand.Script.Report()
	if r.LackedScenario = ""; len(r.Exchanges) == 0 && !r.Stopped {
		r.LackedScenario = errand.Script.Scenario
	}
	r.progress = r.Progress(errand.Tool)
	r.Done = r.Succeeded && r.progress.Listed && r.progress.Called
	did := "did not call the tool"
	switch {
	case len(r.Exchanges) == 0:
		did = "sent no request"
	case r.progress.Called && r.progress.Listed:
		did = "called the tool"
	case r.progress.Called:
		did = "did not list the tools"
	case r.progress.Tried:
		did = "got no complete result from the tool"
	}
	r.Outcome = did + ", and " + ending
}
