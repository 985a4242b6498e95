package harness

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/harness/report"
)

// Role is a behaviour that some checks need a tool to have.
type Role string

// The roles. Each has the flag --ROLE-tool.
const (
	// Slow runs long enough to be cancelled.
	Slow Role = "slow"
	// Asking wants input from the client.
	Asking Role = "asking"
	// Changing alters a list or a resource.
	Changing Role = "changing"
	// Task can run as a task.
	Task Role = "task"
	// Failing fails with the arguments given.
	Failing Role = "failing"
)

// Flag is the flag that names a tool for the role.
func (r Role) Flag() string { return "--" + string(r) + "-tool" }

// NamedTool is a tool that the user allows to be called. Nil arguments are made up from its schema.
type NamedTool struct {
	Name      string
	Arguments jsontext.Value
}

// RecordTool keeps what became of a tool, unless an outcome that says more is known.
func (t *Target) RecordTool(use report.ToolUse) {
	order := []report.ToolOutcome{report.ToolFailed, report.ToolSucceeded, report.ToolErred, report.ToolLeftOut}
	t.toolsMu.Lock()
	defer t.toolsMu.Unlock()
	// A later reason for leaving a tool out is the more exact one.
	if known, ok := t.toolUses[use.Name]; ok && known.Outcome != report.ToolLeftOut && slices.Index(order, known.Outcome) <= slices.Index(order, use.Outcome) {
		return
	}
	if t.toolUses == nil {
		t.toolUses = map[string]report.ToolUse{}
	}
	t.toolUses[use.Name] = use
}

// ToolUses says what became of each tool, in the order of their names. The texts may hold secrets.
func (t *Target) ToolUses() []report.ToolUse {
	t.toolsMu.Lock()
	defer t.toolsMu.Unlock()
	var uses []report.ToolUse
	for _, name := range slices.Sorted(maps.Keys(t.toolUses)) {
		uses = append(uses, t.toolUses[name])
	}
	return uses
}
