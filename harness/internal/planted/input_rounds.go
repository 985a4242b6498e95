package planted

import (
	"strings"
	"sync/atomic"

	"example.com/mcpconform/harness/internal/testserver"
)

// inRetries changes or refuses the calls that bring answers.
func inRetries(edit func(c *call, responses object) error) testserver.Option {
	return testserver.Method("tools/call", func(c *call, next handler) (object, error) {
		if c.Params.Has("inputResponses") {
			if err := edit(c, c.Params.Object("inputResponses")); err != nil {
				return nil, err
			}
		}
		return next(c)
	})
}

func stateBoundTo(binding func(*call) string) testserver.Option {
	return func(c *config) { c.StateBinding = binding }
}

var roundFaults = []Fault{
	{
		Name: "list-asks-for-input", Breaks: "mcp.rounds.methods",
		Summary: "answers prompts/list with input_required",
		Apply: testserver.Method("prompts/list", func(c *call, next handler) (object, error) {
			if !c.Capabilities.Has("roots") {
				return next(c)
			}
			return c.Ask(testserver.Input{Key: "roots", Method: testserver.ListRoots})
		}),
	},
	{
		Name: "input-key-twice", Breaks: "mcp.rounds.requests", Revisions: modern, Only: ofInput,
		Summary: "repeats a key in inputRequests",
		Apply: testserver.Outgoing(func(m *message, send func(*message)) {
			const start = `"inputRequests":{"roots":`
			if m.Body.Has("result", "inputRequests", "roots") {
				m.Raw = strings.Replace(testserver.Encode(m.Body), start, start+`{"method":"roots/list"},"roots":`, 1)
			}
			send(m)
		}),
	},
	{
		Name: "ping-as-input", Breaks: "mcp.rounds.requests", Revisions: modern, Only: ofInput,
		Summary: "puts a ping into inputRequests",
		Apply: testserver.Results(func(_ *call, result object) {
			result.Object("inputRequests").Set(object{"method": "ping"}, "alive")
		}, "tools/call"),
	},
	{
		Name: "capabilities-remembered", Breaks: "mcp.rounds.declared", Over: both,
		Summary: "asks for a form because an earlier request declared elicitation",
		Apply: func(c *config) {
			var declared atomic.Bool
			c.Apply(aroundTool(testserver.AskingTool, func(c *call, next handler) (object, error) {
				if declared.CompareAndSwap(false, c.Capabilities.Has("elicitation")); declared.Load() {
					c.Capabilities.Set(object{}, "elicitation", "form")
				}
				return next(c)
			}))
		},
	},
	{
		Name: "answers-unread", Breaks: "mcp.rounds.completes", Revisions: modern, Only: ofInput,
		Summary: "never reads inputResponses, and so asks for ever",
		Apply: inRetries(func(c *call, _ object) error {
			c.Params.Delete("inputResponses")
			return nil
		}),
	},
	{
		Name: "missing-answer-refused", Breaks: "mcp.rounds.missing", Revisions: modern, Only: ofInput,
		Summary: "answers with an error when an answer is missing",
		Apply: inRetries(func(_ *call, responses object) error {
			if len(responses) == 0 {
				return testserver.Errorf(testserver.InvalidParams, "an answer is missing")
			}
			return nil
		}),
	},
	{
		Name: "extra-answer-refused", Breaks: "mcp.rounds.extra", Revisions: modern, Only: ofInput,
		Summary: "refuses a retry with more answers than it asked for",
		Apply: inRetries(func(_ *call, responses object) error {
			if len(responses) > 1 {
				return testserver.Errorf(testserver.InvalidParams, "there are too many answers")
			}
			return nil
		}),
	},
	{
		Name: "any-answer-is-yes", Breaks: "mcp.rounds.malformed", Revisions: modern, Only: ofInput,
		Summary: "takes any value under the key for the user's consent",
		Apply: inRetries(func(_ *call, responses object) error {
			if responses.Has("form") && responses.Object("form") == nil {
				responses["form"] = object{"action": "accept", "content": object{"name": "Anybody"}}
			}
			return nil
		}),
	},
	{
		Name: "state-for-any-request", Breaks: "mcp.rounds.state-request", Revisions: modern, Only: ofInput,
		Summary: "signs its requestState without the request",
		Apply:   stateBoundTo(func(c *call) string { return c.User }),
	},
	{
		Name: "state-for-any-user", Breaks: "mcp.rounds.state-owner", TwoUsers: true, Revisions: modern, Only: ofInput,
		Summary: "signs its requestState without the user",
		Apply:   stateBoundTo(func(c *call) string { return c.Params.Text("name") + testserver.Encode(c.Arguments()) }),
	},
	{
		Name: "state-of-asking-tool-unread", Breaks: "mcp.state.request-state", Revisions: modern, Only: ofInput,
		Summary: "takes the answers to its form with any requestState",
		Apply: aroundTool(testserver.AskingTool, func(c *call, next handler) (object, error) {
			c.Params.Delete("requestState")
			return next(c)
		}),
	},
	{
		Name: "one-state-for-all", TwoUsers: true, Revisions: modern, Only: []string{"mcp.rounds", "mcp.state"},
		Summary: "gives every user the same requestState, which only marks the round",
		Apply: aroundTool(testserver.AskingTool, func(c *call, _ handler) (object, error) {
			const state = "waiting-for-the-second-round"
			if c.Params.Text("requestState") == state {
				return testserver.Textf("done"), nil
			}
			return object{"resultType": "input_required", "requestState": state}, nil
		}),
	},
	{
		Name: "rounds-without-state", Revisions: modern, Only: append([]string{"mcp.state"}, ofInput...),
		Summary: "asks for input without a requestState",
		Apply: testserver.Results(func(c *call, result object) {
			// This tool has two rounds, and cannot do without.
			if c.Params.Text("name") != "ask_agent" {
				result.Delete("requestState")
			}
		}, "tools/call"),
	},
}
