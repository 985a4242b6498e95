// Package flashcards holds the rules of the flashcards connector: workspaces, SQL, reviews,
// guides and usage. Flashcards are their owner's own data, so nothing here is masked, waits
// for approval, or reaches the audit log that administrators read.
package flashcards

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/flashcards/dialect"
	"example.com/mcpconform/server/internal/store"
)

// The codes of refused arguments.
const (
	invalidRequest = "INVALID_REQUEST"
	invalidReview  = "REVIEW_INPUT_INVALID"
)

// Service runs the commands.
type Service struct {
	DB  *store.DB
	Now func() time.Time
	// EmailQuota is the bytes that an e-mail account may store. 0 means any number.
	EmailQuota int64
}

// now has the precision in which times are stored.
func (s *Service) now() time.Time { return time.UnixMilli(s.Now().UnixMilli()).UTC() }

// Instant is a time in Unix milliseconds. Its JSON always shows all three decimals.
type Instant int64

// Time returns the instant in UTC.
func (i Instant) Time() time.Time { return time.UnixMilli(int64(i)).UTC() }

func (i Instant) MarshalText() ([]byte, error) {
	return i.Time().AppendFormat(nil, "2006-01-02T15:04:05.000Z"), nil
}

// InstantOf returns nil for the zero time.
func InstantOf(t time.Time) *Instant {
	if t.IsZero() {
		return nil
	}
	return new(Instant(t.UnixMilli()))
}

// action is a call whose arguments have been checked.
type action func(ctx context.Context, caller command.Caller) (any, error)

// prepare makes a command's Prepare from a function of its decoded arguments. Arguments that
// do not decode, or that the function refuses with command.BadRequest, get the given code.
func prepare[T any](code string, check func(T) (action, error)) func(context.Context, command.Call) (command.Task, error) {
	return func(_ context.Context, call command.Call) (command.Task, error) {
		input, err := command.Decode[T](call.Input)
		var run action
		if err == nil {
			run, err = check(input)
		} else {
			err = command.BadRequest("%s: this call takes %s", command.AsError(err).Message, arguments[T]())
		}
		if refusal := command.AsError(err); refusal != nil && refusal.Code == "bad_request" {
			refusal.Code = code
		}
		return command.Task{Run: func(ctx context.Context) (command.Result, error) {
			value, err := run(ctx, call.Caller)
			return command.Result{Value: value}, err
		}}, err
	}
}

// arguments lists the members of an input.
func arguments[T any]() string {
	var names []string
	for field := range reflect.TypeFor[T]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return cmp.Or(strings.Join(names, ", "), "no arguments")
}

// withoutArguments is prepare for a command that takes none.
func withoutArguments(run action) func(context.Context, command.Call) (command.Task, error) {
	return prepare(invalidRequest, func(struct{}) (action, error) { return run, nil })
}

// scanning marks a command that may read all of a workspace.
func scanning(prepare func(context.Context, command.Call) (command.Task, error)) func(context.Context, command.Call) (command.Task, error) {
	return func(ctx context.Context, call command.Call) (command.Task, error) {
		task, err := prepare(ctx, call)
		task.Scans = true
		return task, err
	}
}

// checkID brings an id that was given into lower case.
func checkID(name string, id *string) error {
	if id == nil {
		return nil
	}
	var ok bool
	if *id, ok = dialect.ParseID(*id); !ok {
		return command.BadRequest("%s must be a UUID such as 0f8fad5b-d9cb-469f-a165-70867728950e", name)
	}
	return nil
}

// requireID is checkID for an id that must be given.
func requireID(name string, id *string) error {
	if *id == "" {
		return command.BadRequest("%s is required", name)
	}
	return checkID(name, id)
}

func notFound(code, message string) *command.Error {
	return command.Refuse(http.StatusNotFound, code, "%s", message)
}

// withDetails adds a refusal's machine-readable part.
func withDetails(refusal *command.Error, details any) error {
	encoded, err := json.Marshal(details, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	refusal.Details = encoded
	return refusal
}

// scanOne reads a row of one column.
func scanOne[T any](row store.Scanner) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}
