package report_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/report"
)

func TestABaselineAcceptsWhatItListsAndNothingThatPasses(t *testing.T) {
	for text, want := range map[string]struct{ exit, stale int }{
		"":                                      {1, 0},
		"mcp.ping":                              {0, 0},
		"\uFEFF# known\r\nMCP.PING # later\r\n": {0, 0},
		"mcp.ping 2025-06-18":                   {0, 0},
		"mcp.ping 2025-11-25":                   {1, 0},
		"mcp.ping 2025-03-26, 2025-06-18":       {1, 1},
		"mcp.ping\nmcp.http.get":                {1, 1},
		"mcp.ping\nmcp.discover\nmcp.rpc.batch": {0, 0},
	} {
		g := NewWithT(t)
		run := &report.Report{Results: []report.Result{
			result("mcp.ping", "2025-03-26", report.Pass), result("mcp.ping", "2025-06-18", report.Fail),
			result("mcp.http.get", "2025-06-18", report.Pass), result("mcp.discover", "2026-07-28", report.Skip),
		}}
		baseline, err := report.ParseBaseline(text)
		g.Expect(err).NotTo(HaveOccurred())
		baseline.Apply(run)
		g.Expect(run.ExitCode()).To(Equal(want.exit), text)
		g.Expect(run.Results[4:]).To(HaveLen(want.stale), text)
		for _, stale := range run.Results[4:] {
			g.Expect(stale.Reason).To(ContainSubstring("take it off line"))
		}
	}
}

func TestABaselineDoesNotAcceptWhatIsUndecided(t *testing.T) {
	run := &report.Report{Results: []report.Result{result("mcp.ping", "2025-03-26", report.Pass), result("mcp.ping", "2025-06-18", report.Error)}}
	baseline, _ := report.ParseBaseline("mcp.ping")
	baseline.Apply(run)
	NewWithT(t).Expect(run.ExitCode()).To(Equal(2))
}

func TestAMistakeInABaselineNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"mcp.ping\n\nmcp.pong":  `line 3: "mcp.pong" is not an id`,
		"mcp":                   `line 1: "mcp" is not an id`,
		"mcp.ping 2026-07-28":   `"2026-07-28" is not a revision of mcp.ping`,
		"mcp.ping mcp.http.get": "put one id on a line",
	} {
		NewWithT(t).Expect(report.ParseBaseline(text)).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestAWrittenBaselineAcceptsTheFindingsAndKeepsWhatIsStillTrue(t *testing.T) {
	g := NewWithT(t)
	run := &report.Report{Results: []report.Result{
		result("mcp.ping", "2025-03-26", report.Pass), broken("mcp.ping", "2025-06-18"), broken("mcp.http.origin", "2025-06-18"),
		broken("mcp.tools.unknown", "2025-06-18"), result("mcp.http.get", "2025-06-18", report.Pass),
	}}
	run.Results[2].Got = "two\nlines"
	text, err := run.UpdateBaseline("# ours\r\nmcp.tools.unknown # ticket 7\r\nmcp.http.get\r\nmcp.discover\r\n")
	g.Expect(text, err).To(Equal("# ours\nmcp.tools.unknown # ticket 7\nmcp.discover\n" +
		"mcp.http.origin  # fail, security: want one, got two; lines\nmcp.ping 2025-06-18  # fail, breaks real clients: want one, got two\n"))
	g.Expect(run.UpdateBaseline(text)).To(Equal(text))
	baseline, err := report.ParseBaseline(text)
	g.Expect(err).NotTo(HaveOccurred())
	baseline.Apply(run)
	g.Expect(run.ExitCode()).To(BeZero())
}

func TestAPartialRunNeitherWritesABaselineNorCallsAnEntryStale(t *testing.T) {
	g, run := NewWithT(t), &report.Report{Partial: "interrupted", Results: []report.Result{result("mcp.ping", "2025-03-26", report.Pass)}}
	g.Expect(run.UpdateBaseline("")).Error().To(MatchError(ContainSubstring("incomplete")))
	baseline, _ := report.ParseBaseline("mcp.ping")
	baseline.Apply(run)
	g.Expect(run.Results).To(HaveLen(1))
}

func TestThePagePutsNewFindingsBeforeStaleAndAcceptedOnes(t *testing.T) {
	run := &report.Report{Results: []report.Result{
		broken("mcp.http.origin", "2025-06-18"), result("mcp.ping", "2025-06-18", report.Pass), broken("mcp.rpc.batch", "2025-03-26"),
	}}
	baseline, _ := report.ParseBaseline("mcp.http.origin\nmcp.ping")
	baseline.Apply(run)
	NewWithT(t).Expect(written(t, run.WriteHTML)).To(MatchRegexp(
		`(?s)>fail</span> <a href="#mcp.rpc.batch">.*>stale</span> <a href="#mcp.ping">.*>accepted</span> <a href="#mcp.http.origin">`))
}
