// Package report holds the verdicts of a run and writes them for people and for machines.
package report

import (
	"strings"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
)

// Status is a verdict.
type Status string

// The verdicts.
const (
	Pass Status = "pass"
	// Fail means that a binding requirement is broken.
	Fail Status = "fail"
	// Warn means that another requirement is broken.
	Warn Status = "warn"
	// Skip means that the requirement has no verdict. Result.Skipped says why.
	Skip Status = "skip"
	// Error means that the harness could not tell.
	Error Status = "error"
)

// SkipKind says why a requirement has no verdict.
type SkipKind string

// The kinds of skip.
const (
	// NotApplicable means that the requirement does not bind this peer.
	NotApplicable SkipKind = "not-applicable"
	// NotTested means that it binds, but the run lacked something that Result.Remedy names.
	NotTested SkipKind = "not-tested"
	// Inconclusive means that it was tried, and the answers prove nothing either way.
	Inconclusive SkipKind = "inconclusive"
	// Noted means that the standards leave the matter open. The reason says what the peer did.
	Noted SkipKind = "noted"
)

// AnyRevision is the Revision of a result that depends on none.
const AnyRevision = "any"

// Result is the verdict of one scenario on one requirement in one revision.
type Result struct {
	ID        string          `json:"id"`
	Revision  string          `json:"revision"`
	Transport string          `json:"transport,omitempty"`
	Level     catalogue.Level `json:"level"`
	Status    Status          `json:"status"`
	// Reason is the whole finding in one text. Want and Got are its parts, where it has them.
	Reason   string `json:"reason"`
	Want     string `json:"want,omitempty"`
	Got      string `json:"got,omitempty"`
	Scenario string `json:"scenario"`
	// Skipped is set with the status Skip. Remedy says what would get the requirement tested, and
	// Undeclared names the feature whose absence makes it inapplicable.
	Skipped    SkipKind `json:"skipped,omitempty"`
	Remedy     string   `json:"remedy,omitempty"`
	Undeclared string   `json:"undeclared,omitempty"`
	// Outage names a cause that stopped many checks. It comes with the status Error, or after a failed sign-in with Skip.
	Outage string `json:"outage,omitempty"`
	// Fix is the usual fix of a failure or warning, as far as it suits the run. Report.Advise sets it.
	Fix string `json:"fix,omitempty"`
	// Impact is that of the requirement. Report.Advise sets it.
	Impact catalogue.Impact `json:"impact,omitempty"`
	// Known marks a failure or warning that the baseline accepts.
	Known bool `json:"known,omitzero"`
	// Stale marks the failure of a baseline entry whose requirement now passes.
	Stale     bool            `json:"stale,omitzero"`
	Seconds   float64         `json:"seconds"`
	Rerun     string          `json:"rerun,omitempty"`
	Exchanges []wire.Exchange `json:"exchanges,omitempty"`
}

func (r *Result) broken() bool { return r.Status == Fail || r.Status == Warn }

// judged reports whether the requirement got a verdict.
func (r *Result) judged() bool { return r.Status == Pass || r.broken() }

// untested reports whether the requirement applies, but was skipped.
func (r *Result) untested() bool {
	return r.Status == Skip && (r.Skipped == NotTested || r.Skipped == Inconclusive)
}

// own reports whether the result is about the user's own cases or snapshot, which share an id.
func (r *Result) own() bool { return strings.HasPrefix(r.ID, "project.") }

// where names the revision and the transport, as far as the result depends on them.
func (r *Result) where() string {
	return strings.TrimSpace(strings.TrimPrefix(r.Revision, AnyRevision) + " " + r.Transport)
}

// label is the status in the words of the reports, which tell the kinds of skip apart.
func (r *Result) label() string {
	switch {
	case r.Known:
		return "accepted"
	case r.Stale:
		return "stale"
	case r.Status != Skip:
		return string(r.Status)
	case r.Skipped == NotTested:
		return "not tested"
	case r.Skipped == Inconclusive, r.Skipped == Noted:
		return string(r.Skipped)
	}
	return "not applicable"
}

func (r *Result) rule() catalogue.Requirement {
	rule, _ := catalogue.Lookup(r.ID)
	return rule
}
