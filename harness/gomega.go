package harness

import (
	"regexp"
	"strings"

	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// The messages of our matchers and of Gomega's, each after an optional description.
var (
	matcherMessage = regexp.MustCompile(`(?s)^(?P<about>.*?)want: (?P<want>.*?)\ngot: (?P<got>.*)$`)
	gomegaMessage  = regexp.MustCompile(`(?s)^(?P<about>.*?)Expected\n(?P<got>.*?)\n(?P<want>(?:not )?to .*)$`)
	gomegaType     = regexp.MustCompile(`\s*<[^>\n]+>: `)
)

func wantGot(want, got string) string { return "want: " + want + "\ngot: " + got }

// failedAssertion is the verdict on a failed Expect, which only the scenarios for obop use. Gomega hands
// over nothing but text. That decides how the finding is laid out, and never its status.
func failedAssertion(rule catalogue.Requirement, message string) report.Result {
	var about string
	var finding verdict.Finding
	if parts := matcherMessage.FindStringSubmatch(message); parts != nil {
		about, finding.Want, finding.Got = parts[1], parts[2], parts[3]
	} else if parts := gomegaMessage.FindStringSubmatch(message); parts != nil {
		about, finding.Want, finding.Got = parts[1], withoutTypes(parts[3]), withoutTypes(parts[2])
	} else {
		result := verdict.Broken(rule)
		result.Reason = message
		return result
	}
	if about = strings.TrimSpace(about); about != "" {
		finding.Want = about + ": " + finding.Want
	}
	return verdict.Broken(rule, finding)
}

func withoutTypes(text string) string {
	return strings.TrimSpace(gomegaType.ReplaceAllString(text, " "))
}
