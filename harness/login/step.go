package login

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
)

// Why a Session has nothing to sign in to, or may not.
var (
	ErrPublic  = errors.New("the server asks for no authorization")
	ErrNoOAuth = errors.New("the URL neither serves a stranger nor challenges one to sign in")
	ErrNoLogin = errors.New("a token was given, so the run does not sign in")
)

// StepError names the first broken step of a sign-in.
type StepError struct {
	Step string
	// Requirement is the id whose check explains the failure. It is empty where the server may be
	// right, as when it shows a page that the agent cannot fill in.
	Requirement string
	Err         error
	// Remedy says what might get past the step. It may be empty.
	Remedy string
}

// Cause says where and why the sign-in stopped, without advice.
func (e *StepError) Cause() string { return fmt.Sprintf("sign-in stopped at %s: %v", e.Step, e.Err) }

func (e *StepError) Error() string {
	text := e.Cause()
	if e.Remedy != "" {
		text += "; " + e.Remedy
	}
	if e.Requirement != "" {
		text += " (see " + e.Requirement + ")"
	}
	return text
}

// Advice says what would let the checks run that wait for the sign-in.
func (e *StepError) Advice() string {
	return cmp.Or(e.Remedy, "mend what "+cmp.Or(e.Requirement, "oauth.signin")+" reports")
}

func (e *StepError) Unwrap() error { return e.Err }

// Once keeps the outcome of a step, its failure included: a refused password is not tried again.
type Once[T any] struct {
	once  sync.Once
	value T
	err   error
}

// Do runs the step the first time, and returns its outcome every time.
func (o *Once[T]) Do(step func() (T, error)) (T, error) {
	o.once.Do(func() { o.value, o.err = step() })
	return o.value, o.err
}
