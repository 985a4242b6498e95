package report_test

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

func rule(id string) catalogue.Requirement {
	found, ok := catalogue.Lookup(id)
	if !ok {
		panic("no requirement " + id)
	}
	return found
}

// in places a verdict in a revision.
func in(revision string, result report.Result) report.Result {
	result.Revision, result.Scenario = revision, "a scenario"
	return result
}

func broken(id, revision string) report.Result {
	return in(revision, verdict.Broken(rule(id), verdict.Finding{Want: "one", Got: "two"}))
}

func console(t *testing.T, c report.Console, run *report.Report) string {
	return written(t, func(w io.Writer) error { return c.Write(w, run) })
}

// everyFormat writes the report in each way, the console verbosely.
func everyFormat(t *testing.T, run *report.Report) map[string]string {
	return map[string]string{
		"console": console(t, report.Console{Verbose: true}, run), "html": written(t, run.WriteHTML),
		"json": written(t, run.WriteJSON), "junit": written(t, run.WriteJUnit), "sarif": written(t, run.WriteSARIF),
	}
}

func varied() *report.Report {
	const now = "2025-11-25"
	return &report.Report{
		Results: []report.Result{
			broken("mcp.tools.bad-cursor", now), broken("mcp.rpc.batch", "2025-03-26"), broken("mcp.ping", now), broken("mcp.ping", "2025-06-18"),
			broken("oauth.code.single-use", now), broken("oauth.code.single-use", "2025-06-18"),
			in(now, verdict.Pass(rule("mcp.init.result"), "")),
			in(now, verdict.NotTested(rule("mcp.tools.bad-input"), "no tool was called", "name one with --tool")),
			in(now, verdict.NotTested(rule("mcp.tools.text-copy"), "no tool was called", "name one with --tool")),
			in(now, verdict.Undeclared(rule("mcp.resources.read"), "server", "resources")),
			in(now, verdict.Undeclared(rule("mcp.prompts.get"), "server", "prompts")),
			in(now, verdict.Undeclared(rule("mcp.prompts.unknown"), "server", "prompts")),
		},
		Tools: []report.ToolUse{
			{Name: "drop", Outcome: report.ToolLeftOut, Reason: "not marked read-only; name it with --tool"},
			{Name: "find", Outcome: report.ToolSucceeded}, {Name: "sum", Outcome: report.ToolErred, Reason: "isError no numbers"},
		},
	}
}

func ExampleConsole_Write() {
	var text strings.Builder
	_ = report.Console{}.Write(&text, varied())
	_, _ = io.WriteString(os.Stdout, text.String()[strings.LastIndex(text.String(), "\n\n"):])
	// Output:
	// Security
	//   FAIL oauth.code.single-use  want one, got two
	// Breaks real clients
	//   FAIL mcp.ping  want one, got two
	// Formal
	//   FAIL mcp.rpc.batch         only in 2025-03-26: want one, got two
	//   WARN mcp.tools.bad-cursor  only in 2025-11-25: want one, got two
	// Defaults of some SDKs: mcp.tools.bad-cursor
	// Exercised
	//   5 requirements got a verdict in 2025-03-26, 2025-06-18, 2025-11-25
	//   tools that succeeded: find
	//   tools that only erred: sum (isError no numbers)
	//   tools left out: drop (not marked read-only; name it with --tool)
	// Not tested
	//   MUST mcp.tools.bad-input: no tool was called; name one with --tool
	//   below MUST: mcp.tools.text-copy
	// Not applicable: 3 requirements; not declared: resources, prompts
	// 1 passed, 5 failed, 1 warned, 5 skipped in 0.0 s
}

func TestAFormalWarningIsOneLineUnlessVerboseOrStrict(t *testing.T) {
	g, run := NewWithT(t), varied()
	const block = "\nWARN mcp.tools.bad-cursor  2025-11-25\n"
	g.Expect(console(t, report.Console{}, run)).To(And(Not(ContainSubstring(block)), ContainSubstring("\nFAIL mcp.ping  2025-06-18, 2025-11-25\n")))
	g.Expect(console(t, report.Console{Verbose: true}, run)).To(And(ContainSubstring(block), ContainSubstring("  sdk    TypeScript SDK")))
	run.Strict = true
	g.Expect(console(t, report.Console{}, run)).To(ContainSubstring(block))
}

func TestDetailsShowOnlyTheControlAndTheProbe(t *testing.T) {
	finding := broken("mcp.ping", "2025-11-25")
	finding.Exchanges = []wire.Exchange{
		{Method: "GET", URL: "/handshake"}, {Method: "GET", URL: "/good", Status: 200, Control: true},
		{Method: "GET", URL: "/between"}, {Method: "GET", URL: "/bad", Status: 500},
	}
	NewWithT(t).Expect(console(t, report.Console{}, &report.Report{Results: []report.Result{finding}})).To(ContainSubstring(`
  wire   control: GET /good
           -> 200
         probe: GET /bad
           -> 500
         (2 of 4 exchanges)
`))
}

func TestEveryFormatTellsUntestedFromInapplicable(t *testing.T) {
	g, texts := NewWithT(t), everyFormat(t, varied())
	g.Expect(texts["console"]).To(And(ContainSubstring("NOT TESTED mcp.tools.bad-input"), ContainSubstring("NOT APPLICABLE mcp.prompts.get")))
	g.Expect(texts["html"]).To(MatchRegexp(`(?s)>Security<.*>Breaks real clients<.*>Formal<.*>Exercised<.*>Not tested<.*bad-input.*>Not applicable<.*prompts.get`))
	g.Expect(texts["json"]).To(And(ContainSubstring(`"not-tested": 2`), ContainSubstring(`"not-applicable": 3`)))
	g.Expect(texts["junit"]).To(And(
		ContainSubstring(`"not tested: no tool was called; name one with --tool"`), ContainSubstring(`"not applicable: the server does not declare prompts"`)))
	g.Expect(texts["sarif"]).To(And(ContainSubstring("Not tested: mcp.tools.bad-input"), Not(ContainSubstring("prompts"))))
}

func TestAnOutageIsStatedOnce(t *testing.T) {
	g, run := NewWithT(t), &report.Report{}
	for _, id := range []string{"compat.era.legacy", "mcp.ping", "mcp.http.get"} {
		run.Results = append(run.Results, in("2025-11-25", verdict.Outage(rule(id), "The server exited", "status 3", "Start it by hand.")))
	}
	g.Expect(console(t, report.Console{}, run)).To(HavePrefix("\nERROR The server exited\n  why    status 3\n  fix    Start it by hand.\n"))
	for _, text := range []string{console(t, report.Console{}, run), written(t, run.WriteHTML)} {
		g.Expect(strings.Count(text, "status 3")).To(Equal(1))
		g.Expect(text).NotTo(ContainSubstring("compat.era.legacy"))
	}
}

func TestControlCharactersAreInertInEveryFormat(t *testing.T) {
	const hostile = "a\u202Eb\u2066c\u009B2Jd\u0085e\u061Cf\x1bg\u2028h"
	run := varied()
	run.Target, run.Partial = hostile, hostile
	run.Results = append(run.Results, verdict.Outage(rule("mcp.http.get"), hostile, hostile, hostile), verdict.Undecided(rule("mcp.discover"), hostile))
	for i := range run.Results {
		r := &run.Results[i]
		r.Reason, r.Want, r.Got, r.Scenario, r.Rerun, r.Remedy, r.Undeclared = hostile, hostile, hostile, hostile, hostile, hostile, hostile
		header := http.Header{hostile: {hostile}}
		r.Exchanges = []wire.Exchange{{
			Method: hostile, URL: hostile, RequestBody: hostile, ResponseBody: hostile, Error: hostile, RequestHeader: header, ResponseHeader: header,
		}}
	}
	run.Tools = []report.ToolUse{{Name: hostile, Outcome: report.ToolFailed, Reason: hostile}}
	for format, text := range everyFormat(t, run) {
		NewWithT(t).Expect(text).To(And(ContainSubstring("u202e"), Not(MatchRegexp("[\u202E\u2066\u009B\u0085\u061C\x1b\u2028]"))), format)
	}
	NewWithT(t).Expect(run.Results[0].Reason).To(Equal(hostile), "writing leaves the report as it was")
}

func TestNoRuleForOtherPeoplesProgramsNamesASettingOfObop(t *testing.T) {
	for _, r := range catalogue.All() {
		if r.Level != catalogue.Promise {
			NewWithT(t).Expect(r.Rule+r.Fix).NotTo(ContainSubstring("OBOP_"), r.ID)
		}
	}
}

func TestAdviceNamesNoFlagThatWasGiven(t *testing.T) {
	g := NewWithT(t)
	advised := func(given ...string) string {
		run := varied()
		run.Results = append(run.Results,
			in("any", verdict.Outage(rule("mcp.http.get"), "No token", "401", "Give one with --token-env. Sign in with --login.")),
			in("any", verdict.Undecided(rule("oauth.signin"), "it shows a page; use --login manual, or pass a token with --token-env")))
		run.Advise(given)
		return strings.Join([]string{console(t, report.Console{Verbose: true}, run), written(t, run.WriteHTML)}, "")
	}
	g.Expect(advised()).To(And(ContainSubstring("--tool"), ContainSubstring("--login")))
	g.Expect(advised("tool", "login")).To(And(
		Not(MatchRegexp("--tool|--login")), ContainSubstring("Give one with --token-env.\n"),
		ContainSubstring("drop (not marked read-only)"), ContainSubstring("it shows a page; pass a token with --token-env")))
}

func TestALimitThatWasGivenCanStillBeRaised(t *testing.T) {
	run := report.Report{Results: []report.Result{{ID: "client.state", Status: report.Error, Remedy: "raise --timeout; name one with --tool"}}}
	run.Advise([]string{"timeout", "tool"})
	NewWithT(t).Expect(run.Results[0].Remedy).To(Equal("raise --timeout"))
}

func TestALongSummaryIsFoldedToOneScreenAndLosesNoFinding(t *testing.T) {
	g, run := NewWithT(t), varied()
	var ids []string
	for i, r := range catalogue.All() {
		switch {
		case !strings.HasPrefix(r.ID, "mcp."):
		case i%4 == 0 && len(ids) < 40:
			ids, run.Results = append(ids, r.ID), append(run.Results, broken(r.ID, "2025-11-25"))
		case i%9 == 0:
			run.Results = append(run.Results, in("2025-11-25", verdict.NotTested(r, "no tool suits", "name one for "+r.ID)))
		}
	}
	g.Expect(len(ids)).To(BeNumerically(">", 30))
	text := console(t, report.Console{}, run)
	above, summary := text[:strings.LastIndex(text, "\n\n")], text[strings.LastIndex(text, "\n\n")+2:]
	g.Expect(strings.Count(summary, "\n")).To(BeNumerically("<=", 24), summary)
	for _, id := range ids {
		g.Expect(summary).To(MatchRegexp(` ` + id + `[ ,\n]`))
		g.Expect(text).To(MatchRegexp(`\n  (FAIL|WARN) ` + id + ` .*want one, got two`))
	}
	g.Expect(above).To(And(ContainSubstring("tools that succeeded: find"), ContainSubstring("no tool suits; name one for")))
	g.Expect(console(t, report.Console{Verbose: true}, run)).NotTo(ContainSubstring("in full above"))
}
