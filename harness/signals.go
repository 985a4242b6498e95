package harness

import (
	"errors"
	"fmt"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/wire"
)

// Names of the report entries by which a scenario speaks to judge.
const (
	warnEntry    = "warn"
	noteEntry    = "note"
	errorEntry   = "error"
	timeoutEntry = "timeout"
	// These three tell the kinds of skip apart.
	remedyEntry       = "remedy"
	inconclusiveEntry = "inconclusive"
	undeclaredEntry   = "undeclared"
)

// Broken ends the scenario because its requirement is broken. The level of
// the requirement decides between fail and warn, as for a failed Expect.
func Broken(want string, got any) { ginkgo.Fail(wantGot(want, got), 1) }

// Warn records a doubt that is no failure even under a MUST. The scenario goes on.
func Warn(want string, got any) { signal(warnEntry, wantGot(want, got)) }

// Note adds an observation to the result.
func Note(format string, args ...any) { signal(noteEntry, fmt.Sprintf(format, args...)) }

// Skipf ends a scenario whose requirement does not apply to this server.
func Skipf(format string, args ...any) { ginkgo.Skip(fmt.Sprintf(format, args...), 1) }

// Undeclared ends a scenario about a feature, such as "resources", that the server does not declare.
func Undeclared(feature string) {
	signal(undeclaredEntry, feature)
	Skipf("the server does not declare %s", feature)
}

// Untested ends a scenario whose requirement applies, but could not be tried. The remedy says what
// would test it, as in "name one with --tool", and is empty if nothing would.
func Untested(remedy, format string, args ...any) {
	signal(remedyEntry, remedy)
	Skipf(format, args...)
}

// Inconclusive ends a scenario that was tried, but whose answers prove nothing: its control was
// refused, say, or the server is rate limiting.
func Inconclusive(format string, args ...any) {
	signal(inconclusiveEntry, "")
	Skipf("inconclusive: "+format, args...)
}

// Must returns the value, or ends the scenario as Try does.
func Must[T any](value T, err error) T {
	Try(err)
	return value
}

// Try ends the scenario if a step on the way to its check went wrong. The
// verdict is error, or skip for rate limiting and errors.ErrUnsupported.
func Try(err error) {
	switch {
	case err == nil:
		return
	case errors.Is(err, wire.ErrThrottled):
		Inconclusive("%v", err)
	case errors.Is(err, errors.ErrUnsupported):
		Skipf("%v", err)
	case errors.Is(err, wire.ErrTimeout), errors.Is(err, wire.ErrTooLarge):
		signal(timeoutEntry, "")
	}
	signal(errorEntry, "")
	ginkgo.Fail(err.Error(), 1)
}

func signal(name, text string) { ginkgo.AddReportEntry(name, text) }

func wantGot(want string, got any) string { return fmt.Sprintf("want: %s\ngot: %v", want, got) }
