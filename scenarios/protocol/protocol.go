// Package protocol holds the scenarios for MCP itself, which any server can be
// put through. Each negative probe follows a control that differs from it in one property.
package protocol

import (
	"slices"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/catalogue"
)

// Register declares the scenarios for each transport of the target.
func Register(target *harness.Target) {
	for _, door := range target.Doors() {
		s := &suite{target: target, door: door, memos: map[memoKey]any{}}
		topics := slices.Concat(projectTopics(), openingTopics(), []func(*suite){holdInitialized},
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

// The stages, in the order in which they run.
const (
	lateProbes = iota
	watchingWithSources
	watching
	stageCount
)

// each declares a scenario for every revision of the requirement.
func (s *suite) each(id, title string, body func(*probe)) {
	harness.Each(id, title, func(ctx ginkgo.SpecContext, revision mcp.Revision) {
		body(&probe{suite: s, ctx: ctx, revision: revision})
	})
}

// once declares a scenario whose outcome does not depend on the revision. It
// runs in the one that most clients use, or the nearest that is spoken.
func (s *suite) once(id, title string, body func(*probe)) {
	ginkgo.It(title, harness.Checks(id), func(ctx ginkgo.SpecContext) {
		rule, _ := catalogue.Lookup(id)
		p := &probe{suite: s, ctx: ctx, revision: rule.Revisions()[0]}
		for _, revision := range append(legacyRevisions(), mcp.Rev20260728) {
			if slices.Contains(rule.Revisions(), revision) && s.door.Speaks(ctx, revision) {
				p.revision = revision
				break
			}
		}
		body(p)
	})
}

// legacyRevisions are those with a handshake, the newest first.
func legacyRevisions() []mcp.Revision {
	return []mcp.Revision{mcp.Rev20251125, mcp.Rev20250618, mcp.Rev20250326}
}
