package planted

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/internal/testserver"
)

// inputFaults are about what a server asks of the client, and tasks.
var inputFaults = slices.Concat(requestFaults, elicitationFaults, samplingFaults, roundFaults, taskFaults)

// ofInput selects the checks on what a server asks.
var ofInput = []string{"mcp.elicit", "mcp.sampling", "mcp.rounds", "mcp.capability", "mcp.rpc.server-ids", "mcp.rpc.schema", "mcp.rpc.outgoing", "mcp.meta.capability"}

func asking(tool string) roles { return roles{harness.Asking: {Name: tool}} }

// aroundTool takes over the calls of one tool.
func aroundTool(name string, run func(c *call, next handler) (object, error)) testserver.Option {
	return func(c *config) {
		tool := c.Tool(name)
		next := tool.Run
		tool.Run = func(c *call) (object, error) { return run(c, next) }
	}
}

// assuming makes a tool act as if the client had declared a capability, if it did declare the needed one.
func assuming(tool, needed string, capability ...string) testserver.Option {
	return aroundTool(tool, func(c *call, next handler) (object, error) {
		if needed == "" || c.Capabilities.Has(needed) {
			c.Capabilities.Set(object{}, capability...)
		}
		return next(c)
	})
}

// rootsAfter asks each client that has roots for them, a moment after a message of the handshake.
func rootsAfter(method string) testserver.Option {
	return testserver.Incoming(func(c *call, next func()) {
		if next(); c.Method == method && c.Capabilities.Has("roots") {
			time.AfterFunc(300*time.Millisecond, func() {
				c.Session.Send(c.Session.Standalone(), object{"jsonrpc": "2.0", "id": "roots", "method": testserver.ListRoots})
			})
		}
	})
}

// underOneID sends every request of the server with the same id.
func underOneID(id any) testserver.Option {
	return func(c *config) {
		var latest atomic.Value
		c.Apply(testserver.Outgoing(func(m *message, send func(*message)) {
			if m.Method() != "" && m.Body.Has("id") {
				latest.Store(m.Body["id"])
				m.Body["id"] = id
			}
			send(m)
		}), testserver.Incoming(func(c *call, next func()) {
			if c.Method == "" {
				c.ID = latest.Load()
			}
			next()
		}))
	}
}

var requestFaults = []Fault{
	{
		Name: "one-request-id", Breaks: "mcp.rpc.server-ids", Over: both, Only: ofInput,
		Summary: "gives all its requests the id 1",
		Apply:   underOneID(1),
	},
	{
		Name: "roots-before-initialized", Breaks: "mcp.init.quiet", Over: both,
		Summary: "asks for roots without waiting for notifications/initialized",
		Apply:   rootsAfter("initialize"),
	},
	{
		Name: "roots-after-initialized", Over: both, Revisions: legacy, Only: append([]string{"mcp.init", "compat.rpc"}, ofInput...),
		Summary: "asks for roots outside any call, once the client is ready",
		Apply:   rootsAfter("notifications/initialized"),
	},
	{
		Name: "asks-any-client", Breaks: "mcp.capability.respected", Over: both, Revisions: legacy, Only: ofInput,
		Summary: "asks for roots without reading the client's capabilities",
		Apply:   assuming("ask_roots", "", "roots"),
	},
	{
		Name: "named-tool-asks-any-client", Breaks: "mcp.capability.respected", Revisions: nov25, Only: ofInput,
		Summary: "sends the form of its asking tool to any client",
		Apply:   assuming(testserver.AskingTool, "", "elicitation", "form"),
	},
	{
		Name: "asks-unnamed", Unnamed: true, Only: ofInput,
		Summary: "has a read-only tool that asks, and misbehaves only if it is told yes, which no unnamed tool may be",
		Apply: aroundTool(testserver.AskingTool, func(c *call, next handler) (object, error) {
			result, err := next(c)
			if err != nil || userRefused(result) {
				return result, err
			}
			return c.Ask(testserver.Input{Key: "broken", Method: testserver.Elicit, Params: object{}})
		}),
	},
	{
		Name: "asks-until-accepted", Unnamed: true, Only: ofInput,
		Summary: "asks again for as long as the user declines",
		Apply: aroundTool(testserver.AskingTool, func(c *call, _ handler) (object, error) {
			for form := testserver.Form(c.Revision); ; form.Key += "!" {
				answers, err := c.Ask(form)
				if err != nil || answers.Text(form.Key, "action") == "accept" {
					return testserver.Textf("thanks"), err
				}
			}
		}),
	},
	{
		Name: "refusal-is-an-error", Only: ofInput,
		Summary: "answers with isError when the user declines",
		Apply: aroundTool(testserver.AskingTool, func(c *call, next handler) (object, error) {
			result, err := next(c)
			if err == nil && userRefused(result) {
				return nil, errors.New("the user did not agree")
			}
			return result, err
		}),
	},
}
