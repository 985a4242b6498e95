package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// judge turns what happened in a scenario into a verdict on one requirement.
func judge(spec types.SpecReport, rule catalogue.Requirement, inCI bool) report.Result {
	result := lastWord(spec, rule)
	var doubts []verdict.Finding
	for _, doubt := range distinct(signals[warning](spec)) {
		doubts = append(doubts, verdict.Finding(doubt))
	}
	switch {
	case spec.State == types.SpecStateSkipped && inCI && slices.Contains(spec.Labels(), browserLabel):
		result = verdict.Broken(rule, verdict.Finding{Want: "no browser scenario to be skipped in CI", Got: result.Reason})
	case doubts != nil && (result.Status == report.Pass || result.Status == report.Skip):
		result = verdict.Warning(rule, doubts...)
	}
	return result
}

// lastWord is the verdict that the way in which a scenario ended stands for.
func lastWord(spec types.SpecReport, rule catalogue.Requirement) report.Result {
	for _, ended := range signals[ending](spec) {
		if ended.message == spec.Failure.Message {
			return ended.verdict(rule)
		}
	}
	switch spec.State {
	case types.SpecStatePassed:
		var notes []string
		for _, text := range distinct(signals[note](spec)) {
			notes = append(notes, string(text))
		}
		return verdict.Pass(rule, strings.Join(notes, "; "))
	case types.SpecStateFailed:
		return failedAssertion(rule, spec.Failure.Message)
	case types.SpecStateSkipped:
		return verdict.NotTested(rule, spec.Failure.Message, "")
	case types.SpecStatePanicked:
		return verdict.Undecided(rule, fmt.Sprintf("the scenario panicked at %s: %s", spec.Failure.Location, spec.Failure.ForwardedPanic))
	default:
		return verdict.Undecided(rule, spec.Failure.Message)
	}
}

func distinct[T comparable](values []T) []T {
	var kept []T
	for _, value := range values {
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}
