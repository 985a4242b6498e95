package command

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Error is a refusal that the caller may read. Any other error is internal: doors log it
// and answer with no detail. Its JSON form is the REST error body.
type Error struct {
	Message string `json:"error"`
	Code    string `json:"code"`
	Hint    string `json:"hint,omitempty"`
	// CurrentVersion accompanies a stale approval.
	CurrentVersion *int64 `json:"current_version,omitempty"`
	// Applied accompanies a storage failure: "none" or "unknown".
	Applied string `json:"applied,omitempty"`

	Status     int           `json:"-"`
	RetryAfter time.Duration `json:"-"`
	// Details is the free-form part of an OKEnvelope error.
	Details jsontext.Value `json:"-"`
	// Cause is for the server's log only.
	Cause error `json:"-"`
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// Refuse builds a refusal.
func Refuse(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// BadRequest refuses input.
func BadRequest(format string, args ...any) *Error {
	return Refuse(http.StatusBadRequest, "bad_request", format, args...)
}

// RateLimited refuses a call that may be repeated after wait.
func RateLimited(wait time.Duration, format string, args ...any) *Error {
	err := Refuse(http.StatusTooManyRequests, "rate_limited", format, args...)
	err.RetryAfter = wait
	return err
}

// ErrNotFound answers alike for what does not exist and what the caller may not know of.
var ErrNotFound = Refuse(http.StatusNotFound, "not_found", "not found")

// AsError returns the refusal in err's chain, or nil when err is internal.
func AsError(err error) *Error {
	refusal, _ := errors.AsType[*Error](err)
	return refusal
}

// IsCallersFault reports whether err refuses what was asked, as opposed to a failure of the server.
func IsCallersFault(err error) bool {
	refusal := AsError(err)
	return refusal != nil && refusal.Status < http.StatusInternalServerError
}
