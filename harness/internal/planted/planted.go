// Package planted holds the named faults and legal variations of the test server.
package planted

import (
	"fmt"
	"slices"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/internal/testserver"
)

// Fault is one departure from the standard test server, and the circumstances of its trial.
type Fault struct {
	Name string
	// Summary completes "The server …".
	Summary string
	// Breaks is the id of the requirement that must catch the fault. It is empty for a legal
	// variation, to which no check may object.
	Breaks string
	Apply  testserver.Option

	// Given names variations that the server has too, also in the control.
	Given []string
	// Revisions are those in which the fault is one, or the variation is legal. Nil means all.
	Revisions []string
	// Over lists the transports that get a trial. Nil means HTTP.
	Over []harness.Transport
	// Only selects the checks that a variation could trouble. Nil means all checks of MCP.
	// For a fault, these checks run beside its own and must not object: one defect gives one finding.
	Only []string
	// Roles replaces some of the tools that are named for the roles. An empty name leaves a role without.
	Roles map[harness.Role]harness.NamedTool
	// Unnamed names no tool for any role but those in Roles, as in a run without flags.
	Unnamed bool
	// Tools are named to the checks, as with --tool.
	Tools []string
	// TwoUsers makes the server demand a token, and gives the checks those of two users.
	TwoUsers bool
}

// Short names for the lists of faults.
type (
	object  = testserver.Object
	call    = testserver.Call
	message = testserver.Message
	config  = testserver.Config
	handler = testserver.Handler
	roles   = map[harness.Role]harness.NamedTool
)

var (
	stdio  = []harness.Transport{harness.Stdio}
	both   = []harness.Transport{harness.HTTP, harness.Stdio}
	legacy = []string{testserver.Rev20250326, testserver.Rev20250618, testserver.Rev20251125}
	modern = []string{testserver.Rev20260728}
	nov25  = []string{testserver.Rev20251125}
)

// standard is the server as it is.
var standard = Fault{Name: "test-server", Summary: "has every feature, and no fault", Apply: testserver.All(), Over: both, TwoUsers: true}

// All returns every fault and variation.
func All() []Fault {
	return slices.Concat([]Fault{standard}, coreFaults, featureFaults, streamFaults, inputFaults)
}

// Options returns what the named faults do to the server, in the order given.
func Options(names ...string) ([]testserver.Option, error) {
	all := All()
	options := make([]testserver.Option, len(names))
	for i, name := range names {
		at := slices.IndexFunc(all, func(f Fault) bool { return f.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("the test server has no fault named %q: `mcpconform selftest --list` shows them", name)
		}
		options[i] = all[at].Apply
	}
	return options, nil
}

// NamedRoles returns the tools that the trial names for the roles.
func (f Fault) NamedRoles() map[harness.Role]harness.NamedTool {
	named := roles{}
	if !f.Unnamed {
		named = roles{
			harness.Slow: {Name: testserver.SlowTool}, harness.Asking: {Name: testserver.AskingTool},
			harness.Changing: {Name: testserver.ChangingTool}, harness.Task: {Name: testserver.TaskTool},
			harness.Failing: {Name: testserver.FailingTool},
		}
	}
	for role, tool := range f.Roles {
		if named[role] = tool; tool.Name == "" {
			delete(named, role)
		}
	}
	return named
}
