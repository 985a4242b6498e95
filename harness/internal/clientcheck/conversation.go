package clientcheck

import (
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/helper"
	"example.com/mcpconform/harness/shape"
)

// Conversation is what clients and a server said to each other. With Exchanges alone it may be
// unfinished and hold several clients, and the checks object only to what is wrong even so.
type Conversation struct {
	Exchanges []Exchange
	// Whole means that this is all that one client did, from its start until it ended by itself.
	// Only then does it mean anything that something is missing.
	Whole bool
	// Done means that the client listed the tools, got the result of its call, and reported success.
	Done bool
	// Revision is the one that the sign-in is judged by. If it is empty, the MCP requests tell.
	Revision mcp.Revision
	// ClientID is a registration that the client was given, and is known to be able to use.
	ClientID string
	// HasDocument means that the client is known to have a Client ID Metadata Document.
	HasDocument bool

	// Taken is when the conversation was read. Zero stands for the time of its last exchange.
	Taken time.Time
	// Cleared is the number of the last exchange that serves only to understand the later ones.
	Cleared int
	// Forgotten means that the start is missing.
	Forgotten bool

	Run
}

// Run is what is known besides the wire of a client that was started in a situation.
type Run struct {
	Situation *Situation
	// Stopped means that the client did not end by itself. Succeeded means that it did, with status 0.
	Stopped, Succeeded bool
	// Outcome completes "The client …".
	Outcome string
	// Output is all that it printed, and Report what it said there of its steps.
	Output string
	Report contract.Report
	// LackedScenario is that of the official suite in which an adapter exited without a request.
	LackedScenario string
	// Opened lists the addresses that it gave to $BROWSER.
	Opened []string
	// Processes is the life of each stdio server that it started.
	Processes []helper.Event
	// Control holds its exchanges in the situation that this one comes After, and ControlOpened what it opened there.
	Control       []Exchange
	ControlOpened []string
}

// Teach registers the secrets of the conversation, for redacting it and its verdicts.
func (c Conversation) Teach(secrets *wire.Secrets) {
	for _, exchange := range c.Exchanges {
		secrets.Learn(exchange.Exchange)
	}
}

// Shown returns the exchanges as reports show them.
func (c Conversation) Shown() []wire.Exchange {
	var shown []wire.Exchange
	for _, e := range read(c).exchanges {
		shown = append(shown, e.shown())
	}
	return shown
}

// Progress says how far a client came.
type Progress struct {
	// Offer is the revision that its first initialize named, if it sent one.
	Offer mcp.Revision
	// SignInBegun means that it turned to an authorization server.
	SignInBegun bool
	// Listed and Called mean that it was given a list of tools, and the complete result of the tool in question.
	Listed, Called bool
	// Admitted means that any request got a result, and Tried that the tool was called, whatever the answer.
	Admitted, Tried bool
}

// Progress reads how far the client came towards calling a tool.
func (c Conversation) Progress(tool string) Progress {
	var progress Progress
	for _, e := range read(c).exchanges {
		progress.Admitted = progress.Admitted || e.reply.Result != nil
		progress.Tried = progress.Tried || e.RPC == "tools/call" && e.Params.Name == tool
		switch {
		case e.kind >= serverDocument:
			progress.SignInBegun = true
		case e.RPC == "initialize" && progress.Offer == "":
			progress.Offer = e.Params.Offer
		case e.reply.Result == nil:
		case e.RPC == "tools/list":
			progress.Listed = true
		case e.RPC == "tools/call" && e.Params.Name == tool && e.reply.Result.ResultType != mcp.InputRequired:
			progress.Called = true
		}
	}
	return progress
}

// declares reports whether any request declared a capability, spelled as in Situation.Needs.
func (h *history) declares(capability string) bool {
	path := strings.SplitN(capability, ".", 2)
	return slices.ContainsFunc(h.log, func(m *message) bool {
		value := shape.Member(m.capabilities(), path...)
		return value != nil && value.Kind() != 'f' && value.Kind() != 'n'
	})
}
