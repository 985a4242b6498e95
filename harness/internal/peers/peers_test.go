package peers_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

// A requirement here would raise the version of the SDK in every module that imports the sandbox.
func TestTheMainModuleRequiresNoMCPSDK(t *testing.T) {
	text, err := os.ReadFile("../../../go.mod")
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(text)).NotTo(MatchRegexp(`modelcontextprotocol/|mark3labs/`), "programs on an SDK belong in ci/peers")
}
