package oauth

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/limits"
	"example.com/mcpconform/server/internal/site"
	"example.com/mcpconform/server/internal/submissions"
)

type limit struct {
	what string
	rate limits.Rate
}

func (l limit) name(source string) string { return "oauth " + l.what + " " + source }

// Hosted apps put all their users behind a few addresses, so the limits are generous.
var (
	registrations    = limit{"registrations", limits.Rate{Count: 200, Window: time.Hour}}
	allRegistrations = limit{"registrations", limits.Rate{Count: 1000, Window: time.Hour}}
	authorizations   = limit{"authorization requests", limits.Rate{Count: 600, Window: 10 * time.Minute}}
	undecidedFlows   = limit{"authorization requests that nobody has allowed or denied", limits.Rate{Count: 60, Window: 10 * time.Minute}}
	signInForms      = limit{"sign-in and consent forms", submissions.PerSender}
	failedSignIns    = limit{"failed sign-ins", limits.Rate{Count: 30, Window: 10 * time.Minute}}
	passkeyPrompts   = limit{"passkey prompts", limits.Rate{Count: 300, Window: 10 * time.Minute}}
	tokenRequests    = limit{"token requests", limits.Rate{Count: 600, Window: time.Minute}}
)

// Limits counts requests by their network address. The zero value allows any number.
type Limits struct{ Limiter *limits.Limiter }

// TrySignIn runs one step of the sign-in pages, which counts only if it is refused. It is counted
// beforehand and taken back, so that guesses sent at once cannot outrun the limit.
func (l Limits) TrySignIn(r *http.Request, step func() error) error {
	if err := l.hold(r, failedSignIns); err != nil {
		return err
	}
	err := step()
	if command.IsCallersFault(err) {
		return err
	}
	return cmp.Or(err, l.release(r, failedSignIns))
}

// FlowDecided stops counting an authorization request that a person has allowed or denied.
func (l Limits) FlowDecided(r *http.Request) error { return l.release(r, undecidedFlows) }

// CountSignInForm counts a form of the sign-in and consent pages, whose answer is stored.
func (l Limits) CountSignInForm(r *http.Request) error { return l.count(r, signInForms) }

// CountPasskeyPrompt counts a challenge that the sign-in pages store for a passkey.
func (l Limits) CountPasskeyPrompt(r *http.Request) error { return l.count(r, passkeyPrompts) }

// hold counts something that release may take back. A refusal does not count, since the limit may
// be full of what is about to be released.
func (l Limits) hold(r *http.Request, of limit) error {
	err := l.count(r, of)
	if command.IsCallersFault(err) {
		return cmp.Or(l.release(r, of), err)
	}
	return err
}

func (l Limits) release(r *http.Request, of limit) error {
	if l.Limiter == nil {
		return nil
	}
	return l.Limiter.Return(context.WithoutCancel(r.Context()), of.name(site.ClientAddr(r)))
}

func (l Limits) count(r *http.Request, of limit) error { return l.countFrom(r, of, site.ClientAddr(r)) }

func (l Limits) countFrom(r *http.Request, of limit, source string) error {
	if l.Limiter == nil {
		return nil
	}
	wait, err := l.Limiter.Take(r.Context(), of.name(source), of.rate)
	if err != nil || wait == 0 {
		return err
	}
	refusal := command.RateLimited(wait, "too many %s from %s: try again in %s", of.what, source, max(time.Second, wait.Round(time.Second)))
	refusal.Code = "temporarily_unavailable"
	return refusal
}
