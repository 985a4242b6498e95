package harness

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/report"
)

// judge turns what happened in a scenario into a verdict on one requirement.
func judge(spec types.SpecReport, rule catalogue.Requirement, inCI bool) report.Result {
	result := report.Result{
		ID: rule.ID, Level: rule.Level, Scenario: spec.FullText(), Seconds: spec.RunTime.Seconds(),
		Status: report.Error, Reason: spec.Failure.Message,
	}
	warnings := entries(spec, warnEntry)
	skipped := spec.State == types.SpecStateSkipped
	switch {
	case spec.State == types.SpecStatePanicked:
		result.Reason = fmt.Sprintf("the scenario panicked at %s: %s", spec.Failure.Location, spec.Failure.ForwardedPanic)
	case spec.State == types.SpecStateFailed && entries(spec, errorEntry) == nil:
		result.Status = report.Warn
		if rule.Binding() {
			result.Status = report.Fail
		}
		explain(&result, spec.Failure.Message)
	case skipped && inCI && slices.Contains(spec.Labels(), browserLabel):
		result.Status, result.Reason = report.Fail, "CI may not skip a browser scenario: "+result.Reason
	case warnings != nil && (skipped || spec.State == types.SpecStatePassed):
		result.Status = report.Warn
		explain(&result, warnings...)
	case skipped:
		result.Status, result.Skipped = report.Skip, skipKind(spec)
		result.Remedy, result.Undeclared = strings.Join(entries(spec, remedyEntry), ""), strings.Join(entries(spec, undeclaredEntry), "")
	case spec.State == types.SpecStatePassed:
		result.Status, result.Reason = report.Pass, strings.Join(entries(spec, noteEntry), "; ")
	}
	return result
}

func skipKind(spec types.SpecReport) report.SkipKind {
	switch {
	case entries(spec, inconclusiveEntry) != nil:
		return report.Inconclusive
	case entries(spec, remedyEntry) != nil:
		return report.NotTested
	}
	return report.NotApplicable
}

func entries(spec types.SpecReport, name string) []string {
	var texts []string
	for _, entry := range spec.ReportEntries {
		if entry.Name == name && !slices.Contains(texts, entry.Value.String()) {
			texts = append(texts, entry.Value.String())
		}
	}
	return texts
}

// The messages of our matchers and of Gomega's, each after an optional description.
var (
	ourMessage    = regexp.MustCompile(`(?s)^(?P<about>.*?)want: (?P<want>.*?)\ngot: (?P<got>.*)$`)
	gomegaMessage = regexp.MustCompile(`(?s)^(?P<about>.*?)Expected\n(?P<got>.*?)\n(?P<want>(?:not )?to .*)$`)
	gomegaType    = regexp.MustCompile(`\s*<[^>\n]+>: `)
)

// explain splits findings into want and got. Several are joined line by line.
func explain(result *report.Result, messages ...string) {
	var reasons, wants, gots []string
	for _, message := range messages {
		about, want, got := split(message)
		if want == "" {
			reasons = append(reasons, message)
			continue
		}
		if about != "" {
			want = about + ": " + want
		}
		reasons = append(reasons, fmt.Sprintf("want %s, got %s", want, got))
		wants, gots = append(wants, want), append(gots, cmp.Or(got, "nothing"))
	}
	result.Reason = strings.Join(reasons, "\n")
	result.Want, result.Got = strings.Join(slices.Compact(wants), "\n"), strings.Join(gots, "\n")
}

func split(message string) (about, want, got string) {
	if parts := ourMessage.FindStringSubmatch(message); parts != nil {
		return strings.TrimSpace(parts[1]), parts[2], parts[3]
	}
	if parts := gomegaMessage.FindStringSubmatch(message); parts != nil {
		plain := func(text string) string { return strings.TrimSpace(gomegaType.ReplaceAllString(text, " ")) }
		return strings.TrimSpace(parts[1]), plain(parts[3]), plain(parts[2])
	}
	return "", "", ""
}
