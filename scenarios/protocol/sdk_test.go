package protocol_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/scenarios/protocol"
)

// peer is a server of the official Go SDK, with one tool that reads and one that writes.
type peer struct {
	// folder gains a file for each write.
	program, folder string
}

func newPeer(t *testing.T) peer {
	p := peer{filepath.Join(t.TempDir(), "sdkserver.exe"), t.TempDir()}
	output, err := exec.CommandContext(t.Context(), "go", "build", "-C", "../../ci/peers", "-o", p.program, "./sdkserver").CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", output)
	return p
}

func (p peer) writes() ([]os.DirEntry, error) { return os.ReadDir(p.folder) }

func (p peer) stdio(flags ...string) *harness.Target {
	return &harness.Target{Command: &mcp.Command{Argv: append([]string{p.program, "-writes", p.folder}, flags...)}}
}

func (p peer) target(t *testing.T, flags ...string) *harness.Target {
	g := NewWithT(t)
	cmd := exec.CommandContext(t.Context(), p.program, append([]string{"-http", "-writes", p.folder}, flags...)...)
	g.Expect(cmd.StdinPipe()).NotTo(BeNil(), "the input that keeps it running")
	output, err := cmd.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cmd.Start()).To(Succeed())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	var address string
	g.Expect(fmt.Fscanln(output, &address)).To(Equal(1))
	return &harness.Target{URL: address, HTTP: wire.NewClient(wire.Options{})}
}

// check returns the ids that got each status.
func check(t *testing.T, target *harness.Target, only ...string) map[report.Status][]string {
	suite := harness.Suite{Target: target, Only: only, Log: &wire.Log{}, Register: func() { protocol.Register(target) }}
	results, err := suite.Run(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	ids := map[report.Status][]string{}
	for _, result := range results {
		if !slices.Contains(ids[result.Status], result.ID) {
			ids[result.Status] = append(ids[result.Status], result.ID)
		}
	}
	return ids
}

// The findings are those in docs/checking.md. Any other is a false alarm, or a change in the SDK.
func TestTheOfficialSDKGetsItsKnownFindingsAndNoOthers(t *testing.T) {
	p := newPeer(t)
	everywhere := []string{"mcp.tools.malformed-call", "mcp.log.bad-level", "compat.tools.annotations"}
	for name, test := range map[string]struct {
		target     *harness.Target
		fail, warn []string
	}{
		"stateful": {
			p.target(t),
			[]string{"mcp.http.origin"}, []string{"mcp.rpc.unknown-method", "mcp.session.missing", "compat.session.lost", "compat.http.accept"},
		},
		"stateless": {
			p.target(t, "-stateless"),
			[]string{"mcp.http.origin", "mcp.header.base64"}, []string{"mcp.rpc.unknown-method", "mcp.sse.unbuffered", "compat.http.accept"},
		},
		"stdio": {p.stdio(), []string{"mcp.rpc.batch"}, []string{"mcp.rpc.malformed"}},
	} {
		g, ids := NewWithT(t), check(t, test.target)
		g.Expect(ids[report.Error]).To(BeEmpty(), name)
		g.Expect(ids[report.Fail]).To(ConsistOf(test.fail), name)
		// Whether the SDK answers before it sees the end of its input is a race.
		warnings := slices.DeleteFunc(ids[report.Warn], func(id string) bool { return id == "compat.stdio.pipe" })
		g.Expect(warnings).To(ConsistOf(slices.Concat(everywhere, test.warn)), name)
		g.Expect(ids[report.Pass]).To(ContainElements("mcp.tools.bad-input", "mcp.tools.output-schema", "mcp.tools.text-copy"), name)
	}
	NewWithT(t).Expect(p.writes()).To(BeEmpty(), "calls of a tool that is not read-only")
}

func TestAToolThatWritesIsCalledOnceItIsNamed(t *testing.T) {
	g, p := NewWithT(t), newPeer(t)
	target := p.target(t)
	target.Tools = map[string]jsontext.Value{"store": nil}
	g.Expect(check(t, target, "mcp.tools.output-schema")).To(HaveKey(report.Pass))
	g.Expect(p.writes()).To(HaveLen(2), "one call in each revision with output schemas")

	target = p.target(t)
	target.Tools = map[string]jsontext.Value{"misspelt": nil}
	g.Expect(check(t, target, "mcp.tools.output-schema")).To(HaveKey(report.Error))
}

func TestAnAnswerThatOthersOvertakeOnStdioIsAwaitedAndShown(t *testing.T) {
	target := newPeer(t).stdio("-delay", "2.5s")
	suite := harness.Suite{
		Target: target, Log: &wire.Log{}, Register: func() { protocol.Register(target) },
		Only: []string{"mcp.tools.unknown"}, Revisions: []mcp.Revision{mcp.Rev20251125},
	}
	NewWithT(t).Expect(suite.Run(t.Context())).To(ConsistOf(And(
		HaveField("Status", report.Pass),
		HaveField("Exchanges", ContainElement(And(
			HaveField("RequestBody", ContainSubstring("tools/call")), HaveField("ResponseBody", ContainSubstring("-32602")),
		))),
	)))
}
