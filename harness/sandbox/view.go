package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/report"
)

// view is what the page shows. Apart from the credentials to connect with, it holds no secret.
type view struct {
	URL, User, Password, Token string
	// Ahead is how far the server's clock has been moved, if at all.
	Ahead     string
	Plans     []Plan
	PlanError error
	Quirks    []quirkBox
	QuirksOn  int

	Forgotten int
	Lines     []line
	// Several means that more than one client has been seen.
	Several bool

	Rules  []rule
	Counts map[string]int
	// OutOfReach counts the requirements that Rules leaves out.
	OutOfReach int
}

type quirkBox struct {
	proxy.Fault
	On bool
}

// line is an exchange, or else a note.
type line struct {
	Time string

	Number, Status int
	clientcheck.Gist
	// Client is set if there are several.
	Client   string
	Findings []rule

	NoteID int64
	Note   string
}

// rule is one of the sandbox's results, with its requirement.
type rule struct {
	catalogue.Requirement
	Verdict clientVerdict
	// Anchor is the id, and for a further client that breaks the rule a number too.
	Anchor string
}

func (r rule) Broken() bool { return clientcheck.IsBroken(r.Verdict.Status) }

func (r rule) Label() string {
	labels := map[report.SkipKind]string{report.NotTested: "not yet", report.NotApplicable: "n/a", report.Inconclusive: "unclear"}
	return cmp.Or(labels[r.Verdict.Skipped], string(r.Verdict.Status))
}

// Why explains a skip, or a pass that holds only so far.
func (r rule) Why() string {
	if r.Broken() || r.Verdict.Skipped == report.NotTested {
		return ""
	}
	return strings.TrimPrefix(r.Verdict.Reason, "inconclusive: ")
}

// Try says how to get a verdict, while there is none and could be one.
func (r rule) Try() string { return r.Verdict.Remedy }

func (r rule) Where() string {
	if r.Verdict.Revision == report.AnyRevision {
		return r.Span()
	}
	return r.Verdict.Revision
}

func (s *Sandbox) view(ctx context.Context) view {
	now := s.snapshot()
	v := view{
		URL: s.URL, User: s.User, Password: s.Password, Token: now.token,
		QuirksOn: len(now.quirks), Forgotten: now.forgotten, Rules: rules(s.results(now)), Counts: map[string]int{},
	}
	if now.ahead > 0 {
		v.Ahead = span(now.ahead)
	}
	v.Plans, v.PlanError = s.Plans(ctx)
	for i, plan := range v.Plans {
		v.Plans[i].Record, v.Plans[i].Obstacle = now.excerpt(plan.Record), now.excerpt(plan.Obstacle)
		v.Plans[i].Fields = wire.Excerpt(now.secrets.Redact(plan.Fields), 2000)
	}
	for _, quirk := range clientcheck.Quirks() {
		v.Quirks = append(v.Quirks, quirkBox{quirk, slices.Contains(now.quirks, quirk.Name)})
	}
	slices.SortFunc(v.Quirks, func(a, b quirkBox) int { return cmp.Compare(a.Name, b.Name) })
	for _, r := range v.Rules {
		v.Counts[string(r.Verdict.Status)]++
	}
	for _, check := range clientcheck.All() {
		if !slices.ContainsFunc(v.Rules, func(r rule) bool { return r.ID == check.ID }) {
			v.OutOfReach++
		}
	}
	v.Several, v.Lines = len(now.clients) > 1, now.lines(v.Rules)
	return v
}

// rules come gravest first.
func rules(results []clientVerdict) []rule {
	var rules []rule
	seen := map[string]int{}
	for _, result := range results {
		requirement, _ := catalogue.Lookup(result.ID)
		r := rule{requirement, result, result.ID}
		if seen[r.ID]++; seen[r.ID] > 1 {
			r.Anchor += fmt.Sprint("-", seen[r.ID])
		}
		at := slices.IndexFunc(rules, func(other rule) bool { return clientcheck.Graver(result.Status, other.Verdict.Status) })
		if at < 0 {
			at = len(rules)
		}
		rules = slices.Insert(rules, at, r)
	}
	return rules
}

// clientNames gives each exchange's number its client, if there are several.
func (now snapshot) clientNames() map[int]string {
	if len(now.clients) < 2 {
		return nil
	}
	names := map[int]string{}
	for _, client := range now.clients {
		name := now.clientName(client)
		for _, e := range client.Exchanges {
			names[e.Number] = name
		}
	}
	return names
}

func (now snapshot) lines(rules []rule) []line {
	var lines []line
	notes, names := now.notes, now.clientNames()
	addNotesBefore := func(number int) {
		for ; len(notes) > 0 && notes[0].after < number; notes = notes[1:] {
			lines = append(lines, line{Time: notes[0].at.Format(time.TimeOnly), NoteID: notes[0].id, Note: notes[0].text})
		}
	}
	for _, e := range now.Exchanges {
		addNotesBefore(e.Number)
		l := line{Time: e.Started.Format(time.TimeOnly), Number: e.Number, Status: e.Status, Client: names[e.Number]}
		if l.Gist = e.Gist(); e.Answered.IsZero() {
			l.Outcome = ""
		}
		l.Call, l.About, l.Outcome = now.excerpt(l.Call), now.excerpt(l.About), now.excerpt(l.Outcome)
		for _, r := range rules {
			// The exchanges before the last only lead up to the mistake.
			if r.Broken() && slices.Contains(latest(r.Verdict.Numbers, 1), e.Number) {
				l.Findings = append(l.Findings, r)
			}
		}
		lines = append(lines, l)
	}
	addNotesBefore(math.MaxInt)
	return lines
}

func (now snapshot) excerpt(text string) string { return wire.Excerpt(now.secrets.Redact(text), 160) }
