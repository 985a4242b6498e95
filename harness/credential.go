package harness

import (
	"context"
	"errors"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/login"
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

type noSignInError struct{ error }

func (e noSignInError) remedy() string {
	if step, ok := errors.AsType[*login.StepError](e.error); ok {
		return step.Advice()
	}
	return ""
}

func (noSignInError) Is(target error) bool { return target == errors.ErrUnsupported }
