package scenarios_test

import (
	"slices"
	"testing"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/scenarios"
)

func TestEveryRequirementHasAScenario(t *testing.T) {
	project := harness.Project{Cases: []harness.Case{{Name: "a case"}}, SnapshotRevision: mcp.Rev20251125}
	covered := harness.Covered(func() {
		scenarios.Standards(&harness.Target{URL: "http://mcpconform.invalid/mcp", Command: &mcp.Command{}, Project: project})
		scenarios.Product(&product.Stage{})
	})
	for _, rule := range catalogue.All() {
		// Clients are graded from their recorded exchanges, without scenarios.
		if !slices.Contains(covered, rule.ID) && !catalogue.Matches([]string{"client", "compat.client"}, rule.ID) {
			t.Errorf("no scenario checks %s", rule.ID)
		}
	}
}
