package harness

import (
	"cmp"
	"context"
	"errors"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/report"
)

// Bearer returns the token for the target's endpoint, which is empty if it needs none.
func (t *Target) Bearer(ctx context.Context) string { return Must(t.bearer(ctx)) }

// bearer's error is errors.ErrUnsupported if no sign-in has succeeded, so that scenarios which need
// a token are skipped: one broken sign-in is one finding, which oauth.signin reports.
func (t *Target) bearer(ctx context.Context) (string, error) {
	if t.Token != "" || t.SignIn == nil {
		return t.Token, nil
	}
	// A server that is down is for the protocol's checks to describe.
	if first, err := t.SignIn.Door(ctx); err != nil || gatewayStatus(first.Status) {
		return "", nil //nolint:nilerr // See above.
	}
	token, err := t.SignIn.Token(ctx)
	if err == nil {
		return token, nil
	}
	if _, never := t.SignIn.First(ctx); never != nil {
		return "", noSignInError{err}
	}
	if errors.Is(err, wire.ErrThrottled) {
		return "", err
	}
	return "", &outage{
		"The run's token has ended, and no new one was issued", err.Error(),
		"Read the authorization server's log. A person who signs in by hand needs a token that lasts the run, or a refresh token.",
	}
}

// SignInFailure returns why the run has no way into the server, and nil if it has one. Given to Try,
// it ends a scenario as not tested.
func (t *Target) SignInFailure(ctx context.Context) error {
	if _, err := t.bearer(ctx); errors.As(err, new(noSignInError)) {
		return err
	}
	return nil
}

// SignInUndecided ends a scenario as an error, and has the reports state the failed sign-in at their top.
func SignInUndecided(step *login.StepError) {
	remedy := cmp.Or(step.Remedy, "Check the credentials, and read the authorization server's log. A token from --token-env needs no sign-in.")
	Try(&outage{signInFailed, step.Cause(), remedy})
}

const signInFailed = "The sign-in failed"

type noSignInError struct{ error }

func (e noSignInError) verdict(rule catalogue.Requirement) report.Result {
	step, broken := errors.AsType[*login.StepError](e.error)
	if !broken {
		return verdict.NotTested(rule, e.Error(), "")
	}
	result := verdict.NotTested(rule, step.Cause(), step.Advice())
	result.Outage = signInFailed
	return result
}

func (noSignInError) Is(target error) bool { return target == errors.ErrUnsupported }
