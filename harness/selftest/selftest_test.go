package selftest

import (
	"context"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/fault"
	"example.com/mcpconform/harness/internal/planted"
	"example.com/mcpconform/harness/report"
)

func TestEveryRuleOfTheStandardsHasAFaultOrAReason(t *testing.T) {
	broken := map[string]bool{}
	for _, trial := range slices.Concat(new(Servers).Trials(), new(Clients).Trials()) {
		if _, known := catalogue.Lookup(trial.Check); !known && trial.Check != "" {
			t.Errorf("%s breaks %s, which is not in the catalogue", trial.Name, trial.Check)
		}
		broken[trial.Check] = true
	}
	excused := 0
	for _, rule := range catalogue.All() {
		onServers := catalogue.Matches([]string{"mcp", "oauth", "ext", "compat"}, rule.ID)
		binding := slices.Contains([]catalogue.Level{catalogue.Must, catalogue.Should, catalogue.Compat}, rule.Level)
		if (!onServers || !binding) && !catalogue.Matches([]string{"client"}, rule.ID) {
			continue
		}
		hasReason := Unprovable[rule.ID] != ""
		if broken[rule.ID] == hasReason {
			t.Errorf("%s needs either a fault or a reason in Unprovable", rule.ID)
		}
		if hasReason {
			excused++
		}
	}
	NewWithT(t).Expect(excused).To(And(Equal(len(Unprovable)), BeNumerically("<=", 10)))
}

func TestSettingsNameFaults(t *testing.T) {
	for name, setting := range settings {
		NewWithT(t).Expect(fault.Named(append([]string{name}, setting.given...)...)).Error().NotTo(HaveOccurred())
	}
}

func TestClientFlawsHaveNamesOfTheirOwn(t *testing.T) {
	var names []string
	for _, f := range slices.Concat(fault.All(), fault.ClientFlaws()) {
		NewWithT(t).Expect(names).NotTo(ContainElement(f.Name))
		names = append(names, f.Name)
	}
}

func TestJudgement(t *testing.T) {
	const check = "mcp.ping"
	// verdicts gives each status a revision of its own.
	verdicts := func(level catalogue.Level, statuses ...report.Status) func(context.Context) ([]report.Result, error) {
		var results []report.Result
		for i, status := range statuses {
			results = append(results, report.Result{ID: check, Revision: "AB"[i : i+1], Level: level, Status: status})
		}
		return func(context.Context) ([]report.Result, error) { return results, nil }
	}
	must := func(statuses ...report.Status) func(context.Context) ([]report.Result, error) {
		return verdicts(catalogue.Must, statuses...)
	}
	for _, test := range []struct {
		trial Trial
		want  string
	}{
		{Trial{Check: check, Control: must(report.Pass, report.Pass), Run: must(report.Fail, report.Warn)}, "^caught"},
		{Trial{Check: check, Control: must(report.Pass, report.Skip), Run: must(report.Fail, report.Skip)}, "^caught"},
		{Trial{Check: check, Control: must(report.Pass, report.Pass), Run: must(report.Fail, report.Pass)}, "missed in B: pass"},
		{Trial{Check: check, Control: must(report.Pass), Run: must(report.Error)}, "missed in A: error"},
		{Trial{Check: check, Control: must(report.Pass), Run: must(report.Skip)}, "missed in A: skip"},
		{Trial{Check: check, Control: must(report.Fail), Run: must(report.Fail)}, "without the fault, a false alarm"},
		{Trial{Check: check, Control: must(report.Skip), Run: must(report.Fail)}, "without the fault, no check passed"},
		{Trial{Run: must(report.Pass, report.Skip)}, "^accepted"},
		{Trial{Run: verdicts(catalogue.Compat, report.Pass, report.Warn)}, "^accepted"},
		{Trial{Run: must(report.Pass, report.Warn)}, "a false alarm"},
		{Trial{Run: must(report.Skip)}, "no check passed"},
	} {
		var out strings.Builder
		want := Tally{Failed: 1}
		if strings.HasPrefix(test.want, "^") {
			want = Tally{Passed: 1}
		}
		g := NewWithT(t)
		g.Expect(Run(t.Context(), []Trial{test.trial}, &out)).To(Equal(want), test.want)
		g.Expect(out.String()).To(MatchRegexp(test.want))
	}
}

// A trial is chosen by its name, and the test server finds its options by name.
func TestTrialsHaveTitlesOfTheirOwn(t *testing.T) {
	seen := map[string]bool{}
	for _, trial := range slices.Concat(new(Servers).Trials(), new(Clients).Trials()) {
		if seen[trial.Title()] {
			t.Errorf("two trials are called %s", trial.Title())
		}
		seen[trial.Title()] = true
	}
}

func TestPlantedFaultsNameWhatExists(t *testing.T) {
	for _, f := range planted.All() {
		g := NewWithT(t)
		g.Expect(planted.Options(f.Given...)).Error().NotTo(HaveOccurred(), f.Name)
		for _, pattern := range f.Only {
			selects := func(rule catalogue.Requirement) bool { return catalogue.Matches([]string{pattern}, rule.ID) }
			g.Expect(slices.ContainsFunc(catalogue.All(), selects)).To(BeTrue(), "%s: %s", f.Name, pattern)
		}
	}
}
