// Package protocol holds the scenarios for MCP itself, which any server can be
// put through. Each negative probe follows a control that differs from it in one property.
package protocol

import (
	"slices"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

// Register declares the scenarios for each transport of the target.
func Register(target *harness.Target) {
	for _, door := range target.Doors() {
		s := &suite{target: target, door: door, memos: map[memoKey]any{}}
		topics := slices.Concat(projectTopics(), openingTopics(),
			coreTopics(door.Transport), streamTopics(), featureTopics(), inputTopics())
		// Without Ordered, Ginkgo would sort the scenarios by source line and title, and so mix the stages.
		ginkgo.Describe("", door.Label(), ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
			for _, topic := range topics {
				topic(s)
			}
			for _, declare := range slices.Concat(s.stages[:]...) {
				declare()
			}
		})
	}
}

// suite is what the scenarios of one transport share.
type suite struct {
	target *harness.Target
	door   *harness.Door
	memos  map[memoKey]any
	// stages holds the declarations of the scenarios that run after the ordinary probes.
	stages [stageCount][]func()
}

// legacyRevisions are those with a handshake, the newest first.
func legacyRevisions() []mcp.Revision {
	return []mcp.Revision{mcp.Rev20251125, mcp.Rev20250618, mcp.Rev20250326}
}
