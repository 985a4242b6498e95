package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// clientVerdict is a redacted verdict on one client.
type clientVerdict struct {
	clientcheck.Verdict
	Client string
}

// same reports whether two verdicts answer one question. Later requests may show an exchange to be another client's.
func (v clientVerdict) same(other clientVerdict) bool {
	return v.ID == other.ID && (v.Client == other.Client && v.Revision == other.Revision || slices.Equal(v.Numbers, other.Numbers))
}

// grade judges each client by itself.
func (s *Sandbox) grade(now snapshot) []clientVerdict {
	var verdicts []clientVerdict
	for _, client := range now.clients {
		name := now.clientName(client)
		for _, found := range clientcheck.Grade(client.Conversation) {
			found.Redact(now.secrets)
			found.Scenario = "the conversation with " + name
			verdicts = append(verdicts, clientVerdict{found, name})
		}
	}
	return s.findings.keep(now.cleared, verdicts)
}

func (now snapshot) clientName(client clientcheck.Client) string {
	return wire.Excerpt(now.secrets.Redact(client.Name), 100)
}

// findings are the failures and warnings that have been shown since Clear. No later exchange undoes one.
type findings struct {
	mu      sync.Mutex
	cleared int
	shown   []clientVerdict
}

// keep remembers the findings among the verdicts, and returns the verdicts with all that it remembers.
func (f *findings) keep(cleared int, verdicts []clientVerdict) []clientVerdict {
	f.mu.Lock()
	defer f.mu.Unlock()
	if cleared < f.cleared {
		return verdicts
	}
	if cleared > f.cleared {
		f.cleared, f.shown = cleared, nil
	}
	for _, old := range f.shown {
		if at := slices.IndexFunc(verdicts, old.same); at < 0 {
			verdicts = append(verdicts, old)
		} else if clientcheck.Graver(old.Status, verdicts[at].Status) {
			verdicts[at] = old
		}
	}
	f.shown = slices.DeleteFunc(slices.Clone(verdicts), func(v clientVerdict) bool { return !clientcheck.IsBroken(v.Status) })
	f.shown = latest(f.shown, keptNotes)
	return verdicts
}

// results gives each requirement in the sandbox's reach one result, or one for each client that breaks it.
func (s *Sandbox) results(now snapshot) []clientVerdict {
	verdicts := s.grade(now)
	var results []clientVerdict
	for _, check := range clientcheck.All() {
		if found := gravest(verdicts, check.ID); len(found) > 0 {
			results = append(results, found...)
		} else if check.Sandbox != nil {
			results = append(results, clientVerdict{Verdict: clientcheck.Verdict{Result: now.notYet(check.Rule())}})
		}
		if last := len(results) - 1; check.Sandbox != nil && results[last].Status == report.Skip && results[last].Skipped != report.NotApplicable {
			results[last].Remedy = check.Sandbox.Text
		}
	}
	return results
}

// gravest picks the gravest finding on each client, or if there is none the gravest verdict of all.
func gravest(verdicts []clientVerdict, id string) []clientVerdict {
	var picked []clientVerdict
	for _, v := range verdicts {
		if v.ID != id {
			continue
		}
		at := slices.IndexFunc(picked, func(other clientVerdict) bool {
			return other.Client == v.Client || !clientcheck.IsBroken(other.Status) || !clientcheck.IsBroken(v.Status)
		})
		if at < 0 {
			picked = append(picked, v)
		} else if clientcheck.Graver(v.Status, picked[at].Status) {
			picked[at] = v
		}
	}
	return picked
}

// notYet is the result of a requirement that has no verdict: why there can be none, or that there may be.
func (now snapshot) notYet(rule catalogue.Requirement) report.Result {
	var spoken []string
	binds := false
	for _, client := range now.clients {
		binds = binds || slices.ContainsFunc(client.Revisions, func(revision mcp.Revision) bool { return slices.Contains(rule.Revisions(), revision) })
		for _, revision := range client.Revisions {
			spoken = append(spoken, string(revision))
		}
	}
	result := verdict.NotTested(rule, "nothing has put it to the test yet", "")
	if slices.Sort(spoken); len(spoken) > 0 && !binds {
		result = verdict.NotApplicable(rule, "the rule does not bind a client of "+strings.Join(slices.Compact(spoken), " or "))
	}
	result.Revision = report.AnyRevision
	return result
}

// Results is what the page lists and counts: for each requirement in the sandbox's reach its gravest
// verdict, or why there is none. A requirement that several clients break has a result for each.
func (s *Sandbox) Results() []report.Result {
	var results []report.Result
	for _, result := range s.results(s.snapshot()) {
		results = append(results, result.Result)
	}
	return results
}

// Verdicts grades the conversation so far, for each client and revision. A requirement that it has
// not put to the test has none.
func (s *Sandbox) Verdicts() []report.Result { return s.verdicts(s.snapshot()) }

func (s *Sandbox) verdicts(now snapshot) []report.Result {
	var results []report.Result
	for _, found := range s.grade(now) {
		if found.Status != report.Skip {
			results = append(results, found.Result)
		}
	}
	return results
}

// Check returns an error that shows each failed requirement, with its exchanges and the usual fix.
// A conversation that tested nothing, or that was too long to keep, is an error too.
func (s *Sandbox) Check() error {
	now := s.snapshot()
	verdicts := s.verdicts(now)
	var failures []error
	for _, found := range verdicts {
		if found.Status == report.Fail {
			failures = append(failures, errors.New(found.String()))
		}
	}
	if len(verdicts) == 0 {
		failures = append(failures, errors.New("the client has done nothing that can be graded"))
	}
	if now.forgotten > 0 {
		failures = append(failures, fmt.Errorf("the first %d exchanges were forgotten ungraded: call Check and Clear more often", now.forgotten))
	}
	return errors.Join(failures...)
}

// Passed returns an error unless the requirement with that id has been put to the test, and has passed.
func (s *Sandbox) Passed(id string) error {
	results := s.Results()
	switch at := slices.IndexFunc(results, func(result report.Result) bool { return result.ID == id }); {
	case at < 0:
		return fmt.Errorf("the sandbox tests no requirement %q", id)
	case results[at].Status == report.Skip:
		return fmt.Errorf("%s has no verdict: %s", id, strings.TrimSpace(results[at].Reason+". "+results[at].Remedy))
	case results[at].Status != report.Pass:
		return errors.New(results[at].String())
	}
	return nil
}
