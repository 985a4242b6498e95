package main

import (
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/report"
)

func TestARerunNamesTheSituationThatItsCheckWouldNotPlay(t *testing.T) {
	finding := func(scenario string) report.Result {
		return report.Result{ID: "client.rpc.schema", Status: report.Fail, Scenario: scenario, Rerun: "client --only client.rpc.schema -- x"}
	}
	results := []report.Result{finding("plain: the server …"), finding("busy: the server …")}
	nameSituations(results)
	NewWithT(t).Expect(results).To(HaveExactElements(
		HaveField("Rerun", "client --only client.rpc.schema -- x"), HaveField("Rerun", "client --situation busy --only client.rpc.schema -- x")))
}

func TestGradingNamesTheFlagThatIsWrong(t *testing.T) {
	for flag, value := range map[string]string{"--situation": "none", "--adapter": "none", "--parallel": "0", "--timeout": "0s"} {
		cmd := clientCommand()
		cmd.SilenceErrors, cmd.SilenceUsage = true, true
		cmd.SetArgs([]string{flag, value, "--", "true"})
		NewWithT(t).Expect(cmd.ExecuteContext(t.Context())).To(MatchError(ContainSubstring(flag)))
	}
}
