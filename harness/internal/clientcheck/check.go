// Package clientcheck holds the checks on clients, one to a file. A check is one value: the
// situations that put a requirement to the test, the judge of what the client then did, the flawed
// clients that the judge must catch, and how to try it in the sandbox. docs/clients.md shows how to add one.
package clientcheck

import (
	"net/http"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
)

// Check is all that the harness knows about testing one requirement.
type Check struct {
	// ID names the requirement in the catalogue.
	ID string
	// Situations are played for this check.
	Situations []*Situation
	// Completes are played too, and a client that cannot do the errand in one breaks the requirement.
	Completes []*Situation
	// Everywhere has the judge also read the runs that are played for other checks.
	Everywhere bool
	// HTTP means that the requirement does not bind a client that has only stdio.
	HTTP bool

	// Judge reads a conversation. Without one, doing the errand in Completes is the pass.
	Judge func(*judge)
	// Untested says why a client had its chance, and the judge found nothing. By default that is inconclusive.
	Untested Skip
	// ExplainedBy is a finding of another check that one defect would cause together with this one's.
	ExplainedBy *Finding

	// Sandbox is set if the sandbox can put the requirement to the test. The judge must then be
	// right about any conversation, also one that is not Whole and has no Situation.
	Sandbox *Hint
	// AnyConversation says the same of a judge that the sandbox gives nothing to see.
	AnyConversation bool

	// Flaws must each be caught by this check. Variations are legal, and no check may object to them.
	Flaws, Variations []Flaw
}

// Finding names the failure or warning of one check in one situation.
type Finding struct {
	ID string
	In *Situation
}

// Flaw turns the example client into one that differs from it in one way.
type Flaw struct {
	Name string
	// Summary completes "The client …".
	Summary string
	// Wrap stands between the client and the recording, and so counts as part of the client. It
	// changes the requests, or hides from the client what it would have noticed.
	Wrap proxy.Wrapper
	// Client changes what the wire does not show: the exit status, the report, the use of the helpers.
	Client func(example contract.Client) contract.Client

	// In and Revisions narrow the trial to where the flaw shows. By default that is all of its check.
	In        []*Situation
	Revisions []mcp.Revision
	// Unseen says why the sandbox cannot see the flaw, although it has the check. It must then show no pass.
	Unseen string
}

const givesUp = "a client that gives up looks like one that has not been asked yet"

var (
	legacyRevisions = []mcp.Revision{mcp.Rev20250326, mcp.Rev20250618, mcp.Rev20251125}
	modernRevisions = []mcp.Revision{mcp.Rev20260728}
)

var defined = map[string]*Check{}

// define registers a check, so that adding one touches no list.
func define(check Check) *Check { //nolint:unparam // The result lets a file call it in a declaration.
	if _, known := catalogue.Lookup(check.ID); !known || defined[check.ID] != nil {
		panic(check.ID + " must have one entry in the catalogue, and one check")
	}
	defined[check.ID] = &check
	return &check
}

// All returns the checks in the order of the catalogue.
func All() []*Check {
	var checks []*Check
	for _, rule := range catalogue.All() {
		if check := defined[rule.ID]; check != nil {
			checks = append(checks, check)
		}
	}
	return checks
}

// Rule is the check's entry in the catalogue.
func (c *Check) Rule() catalogue.Requirement {
	rule, _ := catalogue.Lookup(c.ID) // define has seen it
	return rule
}

// Played lists the situations that are played for the check.
func (c *Check) Played() []*Situation { return slices.Concat(c.Situations, c.Completes) }

// Tests reports whether the situation is played for the check.
func (c *Check) Tests(situation *Situation) bool { return slices.Contains(c.Played(), situation) }

// reads reports whether the check judges a conversation in that situation, which may be nil.
func (c *Check) reads(situation *Situation) bool {
	if situation == nil {
		return c.Sandbox != nil || c.AnyConversation
	}
	return c.Everywhere || c.Tests(situation)
}

// Fault is the flaw for a proxy. It breaks the requirement with that id, or none.
func (f Flaw) Fault(breaks string) proxy.Fault {
	return proxy.Fault{Name: f.Name, Summary: f.Summary, Breaks: breaks, Wrap: orNothing(f.Wrap)}
}

func orNothing(wrap proxy.Wrapper) proxy.Wrapper {
	if wrap == nil {
		return proxy.Join()
	}
	return wrap
}

// Front puts the flaw before a server. What it remembers starts afresh with each call.
func (f Flaw) Front(next http.Handler) http.Handler {
	var front proxy.Proxy
	front.Set(f.Fault(""))
	return front.Front(next)
}

// Apply gives a client the part of the flaw that is not on the wire.
func (f Flaw) Apply(client contract.Client) contract.Client {
	if f.Client == nil {
		return client
	}
	return f.Client(client)
}
