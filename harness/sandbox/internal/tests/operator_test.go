package tests

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/sandbox"
)

// operator is a person who tries one check, with a sandbox for each revision that it takes.
type operator struct {
	t     *testing.T
	check *clientcheck.Check
	boxes map[mcp.Revision]*sandbox.Sandbox
	// box is the one in use.
	box     *sandbox.Sandbox
	clients int
}

func newOperator(t *testing.T, check *clientcheck.Check) *operator {
	return &operator{t: t, check: check, boxes: map[mcp.Revision]*sandbox.Sandbox{}}
}

// trial is one way of following a hint.
type trial struct {
	*clientcheck.Hint
	quirks []string
}

// trials has each quirk of each way alone, and a way without quirks once.
func (o *operator) trials() []trial {
	var trials []trial
	for _, hint := range o.check.Sandbox.Ways() {
		for _, quirk := range hint.Quirks {
			names := []string{quirk.Name}
			if hint.With != nil {
				names = append(names, hint.With.Name)
			}
			trials = append(trials, trial{hint, names})
		}
		if hint.Quirks == nil {
			trials = append(trials, trial{Hint: hint})
		}
	}
	return trials
}

// trialsOf are those whose quirk is a situation of the flaw, or else all.
func (o *operator) trialsOf(flaw clientcheck.Flaw) []trial {
	own := slices.DeleteFunc(o.trials(), func(trial trial) bool {
		return !slices.ContainsFunc(flaw.In, func(situation *clientcheck.Situation) bool { return slices.Contains(trial.quirks, situation.Name) })
	})
	if len(own) == 0 {
		return o.trials()
	}
	return own
}

// seeFlaw makes each trial in turn until there is a finding.
func (o *operator) seeFlaw(flaw clientcheck.Flaw) report.Status {
	for _, trial := range o.trialsOf(flaw) {
		if status := o.follow(trial, flaw); clientcheck.IsBroken(status) {
			return status
		}
	}
	// A message that is missing counts only once it is overdue.
	time.Sleep(longPause)
	return gravestOf(o.box.Results(), o.check.ID)
}

// follow makes a trial with a new client.
func (o *operator) follow(trial trial, flaw clientcheck.Flaw) report.Status {
	revision := cmp.Or(trial.Revision, slices.Max(o.check.Rule().Revisions()))
	if len(flaw.Revisions) > 0 && !slices.Contains(flaw.Revisions, revision) {
		revision = slices.Max(flaw.Revisions)
	}
	if o.boxes[revision] == nil {
		box := must(sandbox.Start(o.t.Context(), sandbox.Options{AutoConsent: true, Revisions: []string{string(revision)}}))
		o.t.Cleanup(func() { try(box.Close()) })
		o.boxes[revision] = box
	}
	o.box = o.boxes[revision]
	o.box.Clear()
	try(o.box.SetQuirks(trial.quirks...))
	o.clients++
	for range max(trial.Connections, 1) {
		o.connect(trial, flaw, revision)
	}
	return gravestOf(o.box.Results(), o.check.ID)
}

// connect runs the client once, through a relay that gives it its flaw, its name and perhaps the token.
func (o *operator) connect(trial trial, flaw clientcheck.Flaw, revision mcp.Revision) {
	box, agent := o.box, fmt.Sprint(flaw.Name, "/", o.clients)
	script, press := o.script(trial.Hint)
	flawed := flaw.Front(relayTo(o.t, must(url.Parse(box.URL))))
	var heard atomic.Bool
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard.Store(true)
		if r.Header.Set("User-Agent", agent); !trial.SignIn {
			r.Header.Set("Authorization", "Bearer "+box.Token())
		}
		press()
		flawed.ServeHTTP(w, r)
	}))
	defer func() {
		if relay.Close(); !heard.Load() {
			o.t.Errorf("%s sent nothing", flaw.Name)
		}
	}()
	if trial.ByHand {
		byHand[o.check.ID](person{o.t.Context(), box, mcp.Config{URL: relay.URL + "/mcp", Revision: revision}, trial.quirks})
		return
	}
	// The client calls the tool of its errand only if it has listed it, and without arguments.
	errand := contract.Errand{Server: relay.URL + "/mcp", Tool: "lead__list", Script: script}
	if trial.Arguments == nil {
		errand.Tool = cmp.Or(trial.Tool, errand.Tool)
	}
	_ = flaw.Apply(contract.Example)(o.t.Context(), errand) // Most hints are meant to make the client give up.
}

// relayTo keeps each of the client's connections a connection of its own, since the judges go by them.
func relayTo(t *testing.T, target *url.URL) http.Handler {
	var transports sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fresh := &http.Transport{}
		t.Cleanup(fresh.CloseIdleConnections)
		kept, _ := transports.LoadOrStore(r.RemoteAddr, fresh)
		relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
		relay.Transport, _ = kept.(*http.Transport)
		relay.ServeHTTP(w, r)
	})
}

// script returns the client's steps, and a function that presses the button whenever the client has come to it.
func (o *operator) script(hint *clientcheck.Hint) (*contract.Script, func()) {
	script, button := &contract.Script{}, o.box.PageURL+string(hint.Press)
	var due []int
	for range max(hint.Presses, 1) {
		due, script.Steps = append(due, len(script.Steps)), append(script.Steps, contract.Wait(0))
		for call := range max(hint.Calls, 1) {
			if hint.Pause && call > 0 {
				script.Steps = append(script.Steps, contract.Wait(longPause))
			}
			script.Steps = append(script.Steps, contract.Call(cmp.Or(hint.Tool, "lead__list"), hint.Arguments))
		}
	}
	var mu sync.Mutex
	return script, func() {
		mu.Lock()
		defer mu.Unlock()
		if len(due) == 0 || hint.Press == "" {
			return
		}
		if _, reached := script.Report().Outcome(due[0]); reached {
			due = due[1:]
			must(wire.Do(o.t.Context(), http.DefaultClient, wire.Request{Method: http.MethodPost, URL: button}))
		}
	}
}
