// Package harness is what scenarios are written with: the target they run
// against, the labels that tie them to the catalogue, and their verdicts.
package harness

import (
	"fmt"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
)

const (
	idLabel        = "id:"
	revisionLabel  = "revision:"
	transportLabel = "transport:"
	browserLabel   = "browser"
	preparingLabel = "preparing"
)

// Checks names the requirements that a scenario proves. Each gets its verdict.
func Checks(ids ...string) ginkgo.Labels {
	labels := make(ginkgo.Labels, len(ids))
	for i, id := range ids {
		labels[i] = idLabel + requirement(id).ID
	}
	return labels
}

// In ties a scenario to one revision. Without it, the scenario runs once and
// its verdict stands for each revision that the server and the requirement share.
func In(revision mcp.Revision) ginkgo.Labels { return ginkgo.Label(revisionLabel + string(revision)) }

// Browser marks a scenario that needs Chromium. Where the variable CI is set, skipping it fails.
func Browser() ginkgo.Labels { return ginkgo.Label(browserLabel) }

// Preparing marks a scenario that only starts what a later one of the same requirement judges. It gets no verdict.
func Preparing() ginkgo.Labels { return ginkgo.Label(preparingLabel) }

// Each declares the scenario once for each revision of the requirement.
func Each(id, title string, body func(ginkgo.SpecContext, mcp.Revision)) {
	for _, revision := range requirement(id).Revisions() {
		ginkgo.It(title, ginkgo.Offset(1), Checks(id), In(revision), func(ctx ginkgo.SpecContext) { body(ctx, revision) })
	}
}

func requirement(id string) catalogue.Requirement {
	found, ok := catalogue.Lookup(id)
	if !ok {
		panic(fmt.Sprintf("%s is not in harness/catalogue/requirements", id))
	}
	return found
}

func labelValues(labels []string, prefix string) []string {
	var values []string
	for _, label := range labels {
		if value, ok := strings.CutPrefix(label, prefix); ok {
			values = append(values, value)
		}
	}
	return values
}
