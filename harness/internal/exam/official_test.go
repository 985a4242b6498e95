//go:build unix

package exam

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/errand"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/report"
)

func TestAnOfficialAdapterFindsItsScenariosTool(t *testing.T) {
	// The test starts itself again to be the adapter.
	if slices.Contains(os.Args, "as-adapter") {
		if err := officialAdapter(t.Context(), os.Args[len(os.Args)-1]); err != nil {
			t.Fatal(err)
		}
		return
	}
	t.Parallel()
	g := NewWithT(t)
	client, front, err := contract.Adapter("official", []string{os.Args[0], "-test.run=^" + t.Name() + "$", "as-adapter"})
	g.Expect(err).NotTo(HaveOccurred())
	grader := &Grader{Client: client, Front: front}
	g.Expect(take(t, grader, "client.init.order", "client.state")).To(HaveEach(HaveField("Status", report.Pass)))
	g.Expect(take(t, grader, "client.cursor.lists")).To(HaveEach(HaveField("Status", report.Skip)))
	g.Expect(take(t, grader, "client.ext.credentials", "client.elicit.defaults")).To(HaveEach(And(
		HaveField("Status", report.Skip), HaveField("Remedy", HavePrefix("give the adapter the scenario")))))
}

func officialAdapter(ctx context.Context, server string) error {
	switch os.Getenv("MCP_CONFORMANCE_SCENARIO") {
	case "tools_call":
		return errand.Run(ctx, server, "add_numbers", "")
	case "auth/pre-registration", "auth/basic-cimd", "auth/metadata-default":
		return errand.Run(ctx, server, "test-tool", "")
	}
	return errors.New("unknown scenario")
}
