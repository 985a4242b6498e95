package sandbox_test

import (
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"
)

func TestImportingTheSandboxBringsNoSDKNorDockerNorBrowser(t *testing.T) {
	g := NewWithT(t)
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-test", ".").Output()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(packages)).To(And(ContainSubstring("harness/sandbox"), Not(MatchRegexp(`docker|moby|playwright|ginkgo`))))
	// A requirement raises the importer's version even of a module that no package uses.
	requirements, err := exec.CommandContext(t.Context(), "go", "mod", "edit", "-print").Output()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(requirements)).NotTo(MatchRegexp(`mcp-go|modelcontextprotocol`))
}
