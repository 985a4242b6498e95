package clientcheck

import (
	"cmp"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/helper"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

// Situation is one way for the server to behave during a run of the client.
type Situation struct {
	Name string
	// Summary completes "The server …".
	Summary string

	// TestServer, or Call, has the test server answer for MCP in place of obop. It lists the
	// errand's tool alone, and answers in JSON unless something precedes the response.
	TestServer testserver.Option
	// Call is what the errand's tool does there. By default it returns a text.
	Call testserver.Handler
	// Script stands in front of either server, and of the authorization server.
	Script proxy.Wrapper
	// Ways are those of becoming an OAuth client of obop. With none, the server asks for no sign-in.
	Ways Way
	// Stdio gives the client a stdio server, and Process is how that acts.
	Stdio   bool
	Process helper.Behaviour

	// Tool is the one that the client is told to call, if that is not ErrandTool.
	Tool string
	// These five go to the client as in contract.Script. A client that lacks a step is not tested.
	Steps               []contract.Step
	Withhold            []string
	UseBrowser          bool
	Grant, ClientSecret string
	// Needs are capabilities, such as "sampling" or "sampling.tools", without which the client is
	// not concerned. An extension is "extensions." and its identifier.
	Needs []string

	// After is a situation in which the client must have done the errand, so that only the
	// difference between the two can be the cause of what it does here.
	After *Situation
	// Lacking is the verdict of those that come after this one, for a client that fails here.
	Lacking Skip
	// Ordinary means that nothing is in the client's way, so that a pass counts only if it does the errand.
	Ordinary bool

	// Since and Until narrow the revisions of a check. The situation is played in the newest that
	// the client speaks; with EachEra in its newest legacy one too; with EachRevision in all.
	Since, Until          mcp.Revision
	EachEra, EachRevision bool
	// BothEras keeps it for clients of both eras, and LegacyServer gives them a legacy one.
	BothEras, LegacyServer bool
	// HTTP keeps it from a client that has only stdio, which otherwise meets it there.
	HTTP bool
}

// Way is a set of ways to get a client id.
type Way int

// The ways.
const (
	Preregistered Way = 1 << iota
	ByDocument
	Dynamic
	AnyWay = Preregistered | ByDocument | Dynamic
)

// Plain is played in every revision, which also tells those that the client speaks.
var Plain = &Situation{Name: "plain", Summary: "speaks one revision only, each in turn", EachRevision: true, Ordinary: true}

// followsSteps is what every situation with steps comes after.
var followsSteps = &Situation{
	Name: "steps", Summary: "asks for one step, which does nothing",
	TestServer: testserver.All(), Steps: []contract.Step{contract.Wait(0)},
}

// plainStdio is what a situation comes after if it has Stdio, and names no other.
var plainStdio = &Situation{
	Name: "plain-stdio", Summary: "is an ordinary stdio server",
	TestServer: testserver.All(), Stdio: true, Ordinary: true, EachEra: true,
	Lacking: untested("have it start a {url} that is a path", "the client does not complete a tool call with a stdio server"),
}

// Situations lists them all, each after those that it needs.
func Situations() []*Situation {
	all := []*Situation{Plain}
	var add func(*Situation)
	add = func(situation *Situation) {
		if slices.Contains(all, situation) {
			return
		}
		for _, control := range situation.Controls() {
			add(control)
		}
		all = append(all, situation)
	}
	for _, check := range All() {
		for _, situation := range check.Played() {
			add(situation)
		}
	}
	return all
}

// Controls are the situations in which the client must have done the errand first.
func (s *Situation) Controls() []*Situation {
	var controls []*Situation
	if len(s.Steps) > 0 && s != followsSteps {
		controls = append(controls, followsSteps)
	}
	switch {
	case s.After != nil:
		controls = append(controls, s.After)
	case s.Stdio && s != plainStdio:
		controls = append(controls, plainStdio)
	}
	return controls
}

// Covers reports whether the situation can be played in a revision.
func (s *Situation) Covers(revision mcp.Revision) bool {
	return revision >= s.Since && (s.Until == "" || revision <= s.Until)
}

// NeedsHTTP reports whether the situation makes no sense on stdio.
func (s *Situation) NeedsHTTP() bool { return s.HTTP || s.Ways != 0 }

// NeedsObop reports whether the reference server has a part in the situation.
func (s *Situation) NeedsObop() bool { return s.Ways != 0 || !s.onTestServer() }

func (s *Situation) onTestServer() bool { return s.TestServer != nil || s.Call != nil }

// Errand is what a client is told in one run, but for the addresses of the server and the browser.
func (s *Situation) Errand(revision mcp.Revision) contract.Errand {
	errand := contract.Errand{Tool: s.tool(), Script: &contract.Script{
		Steps: s.Steps, Withhold: s.Withhold, UseBrowser: s.UseBrowser, Grant: s.Grant, ClientSecret: s.ClientSecret,
		Revision: revision, SignIn: s.Ways != 0, Documents: s.Ways&ByDocument != 0,
		Asks: slices.ContainsFunc(s.Needs, func(need string) bool { return strings.HasPrefix(need, "elicitation") }),
	}}
	if s.Ways&Preregistered != 0 {
		errand.ClientID = PreregisteredID
	}
	return errand
}

func (s *Situation) tool() string { return cmp.Or(s.Tool, ErrandTool) }

func (s *Situation) since(revision mcp.Revision) *Situation {
	s.Since = revision
	return s
}
