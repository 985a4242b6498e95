package report_test

import (
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

func TestWhatKeepsARunWithoutFailuresFromBeingGreen(t *testing.T) {
	passes := slices.Repeat([]report.Result{verdict.Pass(rule("mcp.ping"), "")}, 3)
	with := func(results ...report.Result) []report.Result { return append(results, passes...) }
	untested := verdict.NotTested(rule("oauth.rs.audience"), "no other token", "")
	inconclusive := verdict.Inconclusive(rule("mcp.http.get"), "429")
	for name, test := range map[string]struct {
		run  report.Report
		exit int
		says string
	}{
		"untested":              {report.Report{Results: with(untested)}, 0, `errors="0"`},
		"required":              {report.Report{Results: with(untested), Required: []string{"oauth.rs"}}, 2, "--require oauth.rs is not met"},
		"required and tested":   {report.Report{Results: with(untested), Required: []string{"mcp"}}, 0, `errors="0"`},
		"required, not run":     {report.Report{Results: with(), Required: []string{"oauth"}}, 2, "no such check"},
		"required, no subject":  {report.Report{Results: with(verdict.NotApplicable(rule("oauth.rs.audience"), "")), Required: []string{"oauth"}}, 0, `errors="0"`},
		"required, no evidence": {report.Report{Results: with(inconclusive), Required: []string{"mcp.http.get"}}, 2, "is not met"},
		"a quarter in vain":     {report.Report{Results: with(inconclusive)}, 0, `errors="0"`},
		"more in vain":          {report.Report{Results: with(inconclusive, inconclusive)}, 2, `<error message="The run proves too little: 2 of the 5`},
		"partial":               {report.Report{Results: with(broken("mcp.http.get", "any")), Partial: "interrupted"}, 2, `<error message="This report is partial`},
		"a named tool fails": {
			report.Report{Results: with(), Tools: []report.ToolUse{{Name: "find", Outcome: report.ToolFailed, Reason: "no database"}}},
			1, `<failure message="The tool find failed with the arguments that were given: no database`,
		},
	} {
		g := NewWithT(t)
		g.Expect(test.run.ExitCode()).To(Equal(test.exit), name)
		g.Expect(written(t, test.run.WriteJUnit)).To(ContainSubstring(test.says), name)
	}
}

func TestSARIFIsAsGitHubReadsIt(t *testing.T) {
	g, run := NewWithT(t), mixed()
	run.Results[1].Reason = "got {0} and {}"
	run.Results = append(run.Results, run.Results[1])
	var log struct {
		Runs []struct {
			Results []struct {
				Message   struct{ Text string }
				Locations []struct {
					PhysicalLocation struct{ Region struct{ StartLine int } }
				}
				PartialFingerprints struct{ PrimaryLocationLineHash string }
			}
		}
	}
	g.Expect(json.Unmarshal([]byte(written(t, run.WriteSARIF)), &log, json.MatchCaseInsensitiveNames(true))).To(Succeed())
	g.Expect(log.Runs[0].Results[0].Message.Text).To(ContainSubstring("got {{0}} and {{}}"))
	hashes := map[string]bool{}
	for _, result := range log.Runs[0].Results {
		g.Expect(result.Locations[0].PhysicalLocation.Region.StartLine).To(Equal(1))
		hashes[result.PartialFingerprints.PrimaryLocationLineHash] = true
	}
	g.Expect(hashes).To(And(HaveLen(3), Not(HaveKey(""))))
	run.Partial = "interrupted"
	g.Expect(written(t, run.WriteSARIF)).To(ContainSubstring(`"executionSuccessful": false`))
}
