package tests

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/exam"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/sandbox"
)

// Each flawed client gets the same verdict from the command, and from a sandbox whose hint is followed.
func TestTheSandboxAgreesWithTheCommand(t *testing.T) {
	lab := must(reference.Open(t.Context(), "sqlite"))
	t.Cleanup(func() { try(lab.Close()) })
	var operators operators
	t.Cleanup(operators.close)
	for _, check := range clientcheck.All() {
		if check.Sandbox == nil || check.Sandbox.ByHand {
			continue
		}
		t.Run(check.ID, func(t *testing.T) {
			g := NewWithT(t)
			flawless := clientcheck.Flaw{Name: "flawless"}
			for _, quirks := range quirksOf(check) {
				o := operators.of(t, check, flawless)
				g.Expect(o.follow(t, check, flawless, quirks)()).To(Equal(report.Pass), "the example client with %v", quirks)
			}
			for _, flaw := range check.Flaws {
				o := operators.of(t, check, flaw)
				seen := o.seeFlaw(t, check, flaw)
				if flaw.Unseen != "" {
					g.Expect(clientcheck.IsBroken(seen)).To(BeFalse(), "%s is not unseen", flaw.Name)
					continue
				}
				grader := exam.Grader{Lab: lab, Client: flaw.Apply(contract.Example), Front: flaw.Front, Secrets: &wire.Secrets{}}
				selection := exam.Selection{Only: []string{check.ID}, Situations: flaw.In, Revisions: flaw.Revisions}
				graded := gravestOf(must(grader.Grade(t.Context(), selection)), check.ID)
				g.Expect(clientcheck.IsBroken(graded)).To(BeTrue(), flaw.Name)
				g.Expect(seen).To(Equal(graded), flaw.Name)
			}
		})
	}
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

// quirksOf lists the settings to try: each quirk of the hint alone, or else none.
func quirksOf(check *clientcheck.Check) [][]string {
	var settings [][]string
	for _, quirk := range check.Sandbox.Quirks {
		settings = append(settings, []string{quirk.Name})
	}
	if settings == nil {
		return [][]string{nil}
	}
	return settings
}

// operator is a person at a sandbox that serves one revision.
type operator struct {
	*sandbox.Sandbox
	clients int
}

type operators map[mcp.Revision]*operator

func (all *operators) of(t *testing.T, check *clientcheck.Check, flaw clientcheck.Flaw) *operator {
	revision := cmp.Or(check.Sandbox.Revision, slices.Max(check.Rule().Revisions()))
	if len(flaw.Revisions) > 0 && !slices.Contains(flaw.Revisions, revision) {
		revision = slices.Max(flaw.Revisions)
	}
	if *all == nil {
		*all = operators{}
	}
	if (*all)[revision] == nil {
		options := sandbox.Options{AutoConsent: true, Revisions: []string{string(revision)}}
		(*all)[revision] = &operator{Sandbox: must(sandbox.Start(context.WithoutCancel(t.Context()), options))}
	}
	return (*all)[revision]
}

func (all *operators) close() {
	for _, o := range *all {
		try(o.Close())
	}
}

// seeFlaw tries each quirk in turn until there is a finding.
func (o *operator) seeFlaw(t *testing.T, check *clientcheck.Check, flaw clientcheck.Flaw) report.Status {
	var status func() report.Status
	for _, quirks := range quirksOf(check) {
		if status = o.follow(t, check, flaw, quirks); clientcheck.IsBroken(status()) {
			break
		}
	}
	// A message that is missing counts only once it is overdue.
	for deadline := time.Now().Add(2 * time.Second); flaw.Unseen == "" && !clientcheck.IsBroken(status()) && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	return status()
}

// follow does what a hint says with a new client, and returns a function that reads the verdict.
func (o *operator) follow(t *testing.T, check *clientcheck.Check, flaw clientcheck.Flaw, quirks []string) func() report.Status {
	hint := check.Sandbox
	o.Clear()
	try(o.SetQuirks(quirks...))
	o.clients++
	agent := fmt.Sprint(flaw.Name, "/", o.clients)
	for range max(hint.Connections, 1) {
		o.connect(t, hint, flaw, agent)
	}
	return func() report.Status { return gravestOf(o.Results(), check.ID) }
}

// connect runs the client once, through a relay that gives it its flaw, its name and perhaps the token.
func (o *operator) connect(t *testing.T, hint *clientcheck.Hint, flaw clientcheck.Flaw, agent string) {
	script, press := o.script(t.Context(), hint)
	flawed := flaw.Front(relayTo(t, must(url.Parse(o.URL))))
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Set("User-Agent", agent); !hint.SignIn {
			r.Header.Set("Authorization", "Bearer "+o.Token())
		}
		press()
		flawed.ServeHTTP(w, r)
	}))
	defer relay.Close()
	// Most hints are meant to make the client give up.
	_ = flaw.Apply(contract.Example)(t.Context(), contract.Errand{Server: relay.URL + "/mcp", Tool: "lead__list", Script: script})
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
func (o *operator) script(ctx context.Context, hint *clientcheck.Hint) (*contract.Script, func()) {
	script := &contract.Script{}
	var due []int
	for range max(hint.Presses, 1) {
		due, script.Steps = append(due, len(script.Steps)), append(script.Steps, contract.Wait(0))
		for range max(hint.Calls, 1) {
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
			must(wire.Do(ctx, http.DefaultClient, wire.Request{Method: http.MethodPost, URL: o.PageURL + string(hint.Press)}))
		}
	}
}
