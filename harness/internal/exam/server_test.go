//go:build unix

package exam

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/testserver"
)

func TestASituationStandsOnTheTestServer(t *testing.T) {
	askRoots := func(c *testserver.Call) (testserver.Object, error) {
		answers, err := c.Ask(testserver.Input{Key: "roots", Method: testserver.ListRoots})
		return testserver.Textf("%s", testserver.Encode(answers)), err
	}
	grader := prepared(t, &Grader{Client: contract.Example})
	take(t, grader, "client.rpc.ids")
	for _, situation := range []*clientcheck.Situation{{Name: "http"}, {Name: "stdio", Stdio: true}, {Name: "oauth", Ways: clientcheck.Dynamic}} {
		situation.Call, situation.Steps = askRoots, []contract.Step{contract.Call(clientcheck.ErrandTool, nil)}
		for _, revision := range []mcp.Revision{mcp.Rev20251125, mcp.Rev20260728} {
			t.Run(fmt.Sprint(situation.Name, " ", revision), func(t *testing.T) {
				g := NewWithT(t)
				r, why := (&exam{Grader: grader}).playAfterControls(t.Context(), situation, revision)
				g.Expect(why).To(BeNil())
				g.Expect(r.Done).To(BeTrue(), r.Transcript(grader.Secrets))
				outcome, _ := r.Report.Outcome(0)
				g.Expect(outcome.Values).To(ConsistOf(ContainSubstring("file:///project")))
				g.Expect(r.progress.SignInBegun).To(Equal(situation.Ways != 0))
				g.Expect(r.Shown()).To(ContainElement(And(
					HaveField("RequestBody", ContainSubstring("tools/call")), HaveField("ResponseBody", ContainSubstring("file:///project")))))
			})
		}
	}
}
