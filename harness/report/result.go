// Package report holds the verdicts of a run and writes them for people and for machines.
package report

import (
	"slices"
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
	// Skip means that the requirement does not apply, or that the probe was inconclusive.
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
	// Outage is set with the status Error, and names a cause that stopped many checks.
	Outage string `json:"outage,omitempty"`
	// Known marks a failure or warning that the baseline accepts.
	Known bool `json:"known,omitzero"`
	// Stale marks the failure of a baseline entry whose requirement now passes.
	Stale     bool            `json:"stale,omitzero"`
	Seconds   float64         `json:"seconds"`
	Rerun     string          `json:"rerun,omitempty"`
	Exchanges []wire.Exchange `json:"exchanges,omitempty"`
}

// Redact takes the secrets out of every text of the result, and then shortens
// its evidence: a pass keeps less than a finding.
func (r *Result) Redact(secrets *wire.Secrets) {
	for _, text := range []*string{&r.Reason, &r.Want, &r.Got} {
		*text = secrets.Redact(*text)
	}
	count, size := 20, 8<<10
	if r.Status == Pass {
		count, size = shownExchanges, 1<<10
	}
	r.Exchanges = slices.Clone(r.Exchanges[max(0, len(r.Exchanges)-count):])
	for i, exchange := range r.Exchanges {
		exchange = secrets.RedactExchange(exchange)
		exchange.RequestBody, exchange.ResponseBody = shorten(exchange.RequestBody, size), shorten(exchange.ResponseBody, size)
		r.Exchanges[i] = exchange
	}
}

func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
