package clientcheck

import (
	"cmp"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

// Hint says how to put a requirement to the test in the sandbox. A test follows it with the
// example client and each flaw, so all that Text asks of a person is also in the other fields.
type Hint struct {
	// Text is empty if an ordinary conversation is enough.
	Text string
	// Quirks are switched on, one at a time.
	Quirks []*Quirk
	// With is switched on beside each of them, if it is set.
	With *Quirk
	// Revision is the only one served. By default it is the newest of the requirement.
	Revision mcp.Revision
	// SignIn uses OAuth, and not the printed token.
	SignIn bool
	// Connections is how often the client is started; by default once. It lists the tools and calls one.
	Connections int
	// Press is pressed Presses times, by default once, each time before Calls calls, by default one.
	Press          Button
	Presses, Calls int
	// Pause lets more than a second pass between two calls.
	Pause bool
	// Tool and Arguments are those of each call. By default it lists the leads.
	Tool      string
	Arguments mcp.Object
	// ByHand means that it takes more than that.
	ByHand bool
	// Also are further ways, for other parts of the rule. Text describes them too.
	Also []*Hint
}

// Ways lists the hint, and those that it has in Also.
func (h *Hint) Ways() []*Hint { return append([]*Hint{h}, h.Also...) }

// Button is one of the sandbox, by its address in the sandbox's API.
type Button string

// The buttons that put a requirement to the test.
const (
	ExpireTokens Button = "expire"
	DropSessions Button = "drop"
)

// Quirk is a script that can be switched on in the middle of any conversation.
type Quirk struct {
	Name string
	// Summary completes "The server …".
	Summary string
	Wrap    proxy.Wrapper
	Layer   Layer
}

// Layer orders quirks, so that each can read the answers of those before it.
type Layer int

// The zero layer adds tools and edits documents.
const (
	sessionLayer Layer = -1
	pagingLayer  Layer = 1
	refusalLayer Layer = 2
	streamLayer  Layer = 3
)

// These two belong to no check. Only a person can tell whether the client copes with them.
var (
	noSessions  = &Quirk{Name: "no-sessions", Summary: "issues no session ids", Wrap: proxy.NoSessions, Layer: sessionLayer}
	extraFields = &Quirk{
		Name: "extra-fields", Summary: "adds fields that no standard knows to results, tools, metadata and tokens",
		Wrap: proxy.ExtraFields,
	}
)

// Quirks returns those of the sandbox, in the order in which they combine.
func Quirks() []proxy.Fault {
	quirks := []*Quirk{noSessions, extraFields}
	for _, check := range All() {
		if check.Sandbox == nil {
			continue
		}
		for _, hint := range check.Sandbox.Ways() {
			quirks = append(quirks, hint.Quirks...)
		}
	}
	slices.SortFunc(quirks, func(a, b *Quirk) int { return cmp.Or(cmp.Compare(a.Layer, b.Layer), cmp.Compare(a.Name, b.Name)) })
	var faults []proxy.Fault
	for _, quirk := range slices.Compact(quirks) {
		faults = append(faults, proxy.Fault{Name: quirk.Name, Summary: quirk.Summary, Wrap: quirk.Wrap})
	}
	return faults
}

// situation is an ordinary one but for the quirk. Call it once for a quirk, and keep the value if it is needed twice.
func (q *Quirk) situation() *Situation {
	return &Situation{Name: q.Name, Summary: q.Summary, Script: q.Wrap}
}

// signIn is the same for a quirk of the sign-in.
func (q *Quirk) signIn() *Situation { return duringSignIn(q.Name, q.Summary, q.Wrap) }

// registering is the same for one that concerns only dynamic registration.
func (q *Quirk) registering() *Situation { return duringRegistration(q.Name, q.Summary, q.Wrap) }
