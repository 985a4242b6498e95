package report_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/report"
)

func result(id, revision string, status report.Status) report.Result {
	return report.Result{ID: id, Revision: revision, Status: status, Reason: "because", Scenario: "a scenario"}
}

func written(t *testing.T, write func(io.Writer) error) string {
	var text bytes.Buffer
	NewWithT(t).Expect(write(&text)).To(Succeed())
	return text.String()
}

func ExampleResult_String() {
	post := wire.Exchange{Method: "POST", URL: "https://a.invalid/token", RequestBody: "code=Spent123", Status: 200, ResponseBody: `{"access_token":"First123"}`}
	again := post
	again.ResponseBody = `{"access_token":"Second12"}`
	finding := report.Result{
		ID: "oauth.code.single-use", Revision: "2025-11-25", Status: report.Fail, Scenario: "refuses a code the second time",
		Want: "invalid_grant", Got: "200 with Second12", Exchanges: []wire.Exchange{post, again}, Rerun: "mcpconform run --only oauth.code.single-use",
	}
	var secrets wire.Secrets
	secrets.Learn(post)
	secrets.Learn(again)
	finding.Redact(&secrets)
	fmt.Print(finding.String())
	// Output:
	// FAIL oauth.code.single-use  2025-11-25
	//   check  refuses a code the second time
	//   rule   OAuth 2.1 §4.1.3, MUST: A code works once. A refusal other than `invalid_grant` only warns.
	//   want   invalid_grant
	//   got    200 with [access_token-2]
	//   wire   POST /token code=[code-1]
	//            -> 200 {"access_token":"[access_token-1]"}
	//          POST /token code=[code-1]
	//            -> 200 {"access_token":"[access_token-2]"}
	//   fix    Mark the code as spent in the transaction that issues the tokens.
	//   rerun  mcpconform run --only oauth.code.single-use
}

func TestAFindingShowsHowAProbeDiffersFromItsControl(t *testing.T) {
	control := wire.Exchange{Method: "POST", URL: "/mcp", Status: 200, RequestHeader: http.Header{"Accept": {"*/*"}, "Mcp-Method": {"ping"}}}
	control.RequestBody = `{"params":{"_meta":{"a":{}},"name":"n"}}`
	probe := control
	probe.RequestHeader = http.Header{"Accept": {"*/*"}, "Origin": {"http://a.invalid"}}
	finding := report.Result{ID: "mcp.http.origin", Exchanges: []wire.Exchange{control, probe}}
	NewWithT(t).Expect(finding.String()).To(ContainSubstring(`
  wire   POST /mcp {"params":{"_meta":{"a":{}},"name":"n"}}
           -> 200
         POST /mcp {"params":{"_meta":{…},"name":"n"}}
           with Origin: http://a.invalid
           without Mcp-Method
           -> 200
`))
}

func TestExitCodes(t *testing.T) {
	for statuses, want := range map[string][2]int{
		"":                {2, 2},
		"skip":            {2, 2},
		"pass skip":       {0, 0},
		"pass warn":       {0, 1},
		"pass error":      {2, 2},
		"pass error fail": {1, 1},
	} {
		var run report.Report
		for status := range strings.FieldsSeq(statuses) {
			run.Results = append(run.Results, result("mcp.ping", "2025-11-25", report.Status(status)))
		}
		lenient := run.ExitCode()
		if run.Strict = true; [2]int{lenient, run.ExitCode()} != want {
			t.Errorf("%q: got %d, and %d if strict; want %v", statuses, lenient, run.ExitCode(), want)
		}
	}
}

// mixed has one result of each kind, the last a failure that the baseline accepts.
func mixed() *report.Report {
	run := &report.Report{Target: "http://a.invalid/mcp", Results: []report.Result{
		result("mcp.ping", "2025-03-26", report.Pass), result("mcp.ping", "2025-06-18", report.Fail),
		result("mcp.tools.unknown", "2025-06-18", report.Warn), result("mcp.discover", "2026-07-28", report.Skip),
		result("mcp.http.get", "2025-06-18", report.Error), result("mcp.http.origin", "2025-06-18", report.Fail),
	}}
	run.Results[5].Known = true
	return run
}

func TestJSONHasTheDocumentedMembers(t *testing.T) {
	g := NewWithT(t)
	var document struct {
		ExitCode int              `json:"exitCode"`
		Counts   map[string]int   `json:"counts"`
		Results  []map[string]any `json:"results"`
	}
	g.Expect(json.Unmarshal([]byte(written(t, mixed().WriteJSON)), &document)).To(Succeed())
	g.Expect(document.ExitCode).To(Equal(1))
	g.Expect(document.Counts).To(Equal(map[string]int{"pass": 1, "fail": 2, "warn": 1, "skip": 1, "error": 1}))
	g.Expect(document.Results).To(HaveEach(And(HaveKey("id"), HaveKey("revision"), HaveKey("level"), HaveKey("status"), HaveKey("reason"))))
}

func TestJUnitFailsWhatFailsTheRun(t *testing.T) {
	g, run := NewWithT(t), mixed()
	g.Expect(written(t, run.WriteJUnit)).To(ContainSubstring(`tests="6" failures="1" errors="1" skipped="2"`))
	run.Strict = true
	text := written(t, run.WriteJUnit)
	g.Expect(text).To(ContainSubstring(`failures="2"`))
	g.Expect(strings.Count(text, "<failure ")).To(Equal(2))
}

func TestSARIFHasFindingsOnly(t *testing.T) {
	g := NewWithT(t)
	var log struct {
		Version string
		Runs    []struct {
			Tool struct {
				Driver struct{ Rules []struct{ ID string } }
			}
			Invocations []struct{ ExecutionSuccessful bool }
			Results     []struct {
				RuleID, Level string
				Suppressions  []struct{ Kind string }
			}
		}
	}
	g.Expect(json.Unmarshal([]byte(written(t, mixed().WriteSARIF)), &log, json.MatchCaseInsensitiveNames(true))).To(Succeed())
	g.Expect(fmt.Sprint(log)).To(Equal("{2.1.0 [{{{[{mcp.ping} {mcp.tools.unknown}]}} [{true}] " +
		"[{mcp.ping error []} {mcp.tools.unknown warning []}]}]}"))
}

func TestThePageHasACellForEachRevisionAndNeedsNothingElse(t *testing.T) {
	g, page := NewWithT(t), written(t, mixed().WriteHTML)
	g.Expect(page).To(MatchRegexp(`<code>mcp.ping</code><span[^>]*>MUST</span><span[^>]*>pass</span><span[^>]*>fail</span><span></span><span></span></summary>`))
	g.Expect(page).NotTo(MatchRegexp(`<script|<link|src=|url\(|href="[^#]`))
}

func TestAServersTextStaysText(t *testing.T) {
	const hostile = "<script>alert(1)</script> ]]> [link](https://a.invalid) \x1b[2J \x00 \xff"
	g, run := NewWithT(t), mixed()
	for i := range run.Results {
		r := &run.Results[i]
		r.Reason, r.Want, r.Got = hostile, "nothing", hostile
		r.Exchanges = []wire.Exchange{{Method: "GET", URL: hostile, ResponseHeader: http.Header{hostile: {hostile}}, ResponseBody: hostile}}
	}
	g.Expect(written(t, run.WriteHTML)).To(And(ContainSubstring("&lt;script&gt;"), Not(ContainSubstring("<script"))))
	g.Expect(written(t, func(w io.Writer) error { return report.Console{Verbose: true}.Write(w, run) })).NotTo(MatchRegexp(`[\x00\x1b]`))
	g.Expect(xml.Unmarshal([]byte(written(t, run.WriteJUnit)), new(struct{}))).To(Succeed())
	g.Expect(json.Unmarshal([]byte(written(t, run.WriteJSON)), new(any))).To(Succeed())
	g.Expect(written(t, run.WriteSARIF)).NotTo(ContainSubstring("[link]("))
}

func TestASecretIsTakenOutBeforeTheEvidenceIsCut(t *testing.T) {
	const secret = "0123456789abcdef"
	var secrets wire.Secrets
	secrets.Add("token", secret)
	pass := result("mcp.ping", "2025-11-25", report.Pass)
	pass.Exchanges = []wire.Exchange{{ResponseBody: strings.Repeat("x", 1<<10-8) + secret + " and more"}}
	pass.Redact(&secrets)
	NewWithT(t).Expect(pass.Exchanges[0].ResponseBody).To(HaveSuffix("x[token-1…"))
}
