package harness

import (
	"errors"
	"fmt"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// The values by which a scenario speaks to judge. They travel as Ginkgo's report entries.
type (
	// ending is how a scenario stopped before its last line.
	ending struct {
		// message is what Ginkgo was told. A clean-up may end too, and only the first ending counts.
		message string
		verdict func(catalogue.Requirement) report.Result
	}
	warning verdict.Finding
	note    string
	// limitMet says that an answer took too long, or was too large.
	limitMet struct{}
)

// Broken ends the scenario because its requirement is broken. The level of
// the requirement decides between fail and warn, as for a failed Expect.
func Broken(want string, got any) {
	finding := verdict.Finding{Want: want, Got: fmt.Sprint(got)}
	end(ginkgo.Fail, finding.String(), func(rule catalogue.Requirement) report.Result { return verdict.Broken(rule, finding) })
}

// Warn records a doubt that is no failure even under a MUST. The scenario goes on.
func Warn(want string, got any) { signal(warning{Want: want, Got: fmt.Sprint(got)}) }

// Note adds an observation to the result.
func Note(format string, args ...any) { signal(note(fmt.Sprintf(format, args...))) }

// Skipf ends a scenario whose requirement does not apply to this server.
func Skipf(format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	end(ginkgo.Skip, reason, func(rule catalogue.Requirement) report.Result { return verdict.NotApplicable(rule, reason) })
}

// Undeclared ends a scenario about a feature, such as "resources", that the server does not declare.
func Undeclared(feature string) {
	end(ginkgo.Skip, "no "+feature, func(rule catalogue.Requirement) report.Result { return verdict.Undeclared(rule, "server", feature) })
}

// Untested ends a scenario whose requirement applies, but could not be tried. The remedy says what
// would test it, as in "name one with --tool", and is empty if nothing would.
func Untested(remedy, format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	end(ginkgo.Skip, reason, func(rule catalogue.Requirement) report.Result { return verdict.NotTested(rule, reason, remedy) })
}

// Inconclusive ends a scenario that was tried, but whose answers prove nothing: its control was
// refused, say, or the server is rate limiting.
func Inconclusive(format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	end(ginkgo.Skip, reason, func(rule catalogue.Requirement) report.Result { return verdict.Inconclusive(rule, reason) })
}

// Must returns the value, or ends the scenario as Try does.
func Must[T any](value T, err error) T {
	Try(err)
	return value
}

// Try ends the scenario if a step on the way to its check went wrong. The verdict is error, but
// inconclusive for rate limiting, and not tested for errors.ErrUnsupported.
func Try(err error) {
	if stopped, ok := errors.AsType[*outage](err); ok {
		end(ginkgo.Fail, err.Error(), stopped.verdict)
	}
	if signedOut, ok := errors.AsType[noSignInError](err); ok {
		end(ginkgo.Skip, err.Error(), signedOut.verdict)
	}
	switch {
	case err == nil:
		return
	case errors.Is(err, wire.ErrThrottled):
		Inconclusive("%v", throttling(err))
	case errors.Is(err, errors.ErrUnsupported):
		Untested("", "%v", err)
	case errors.Is(err, wire.ErrTimeout), errors.Is(err, wire.ErrTooLarge):
		signal(limitMet{})
	case errors.Is(err, mcp.ErrExited):
		Try(&outage{"The server exited during the run", err.Error(), "Read the server's output. It was started again for each later check."})
	}
	end(ginkgo.Fail, err.Error(), func(rule catalogue.Requirement) report.Result { return verdict.Undecided(rule, err.Error()) })
}

// throttling leaves out which step met the rate limit, so that reports can state it once.
func throttling(err error) error {
	for cause := errors.Unwrap(err); errors.Is(cause, wire.ErrThrottled) && errors.Unwrap(cause) != nil; cause = errors.Unwrap(err) {
		err = cause
	}
	return err
}

// end does not return.
func end(stop func(message string, callerSkip ...int), message string, verdict func(catalogue.Requirement) report.Result) {
	signal(ending{message, verdict})
	stop(message, 2)
	panic("Ginkgo has ended the scenario") // This tells the linters that nothing after a verdict runs.
}

func signal[T ending | warning | note | limitMet](value T) {
	ginkgo.AddReportEntry("mcpconform", value, ginkgo.ReportEntryVisibilityNever)
}

// signals returns the values of one type that a scenario sent, in order.
func signals[T ending | warning | note | limitMet](spec ginkgo.SpecReport) []T {
	var values []T
	for _, entry := range spec.ReportEntries {
		if value, ok := entry.GetRawValue().(T); ok {
			values = append(values, value)
		}
	}
	return values
}
