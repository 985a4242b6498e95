package planted

import (
	"fmt"
	"time"

	"example.com/mcpconform/harness/internal/testserver"
)

// coreFaults are about messages, transports and tools.
var coreFaults = []Fault{
	{
		Name: "two-thousand-tools", Only: []string{"mcp.tools", "mcp.page", "mcp.changed"}, Revisions: nov25,
		Summary: "lists 2,000 tools in pages of 10",
		Apply: func(c *config) {
			for c.ToolPageSize = 10; len(c.Tools) < 2000; {
				c.Tools = append(c.Tools, testserver.Tool{Name: fmt.Sprint("tool_", len(c.Tools)), Description: "One of many."})
			}
		},
	},
	{
		Name: "one-session-at-a-time", Revisions: nov25, Unnamed: true,
		Only:    []string{"mcp.resources", "mcp.prompts", "mcp.completion", "mcp.page"},
		Summary: "ends every other session when one begins",
		Apply: testserver.Results(func(c *call, _ object) {
			for _, session := range c.Server.Sessions() {
				if session != c.Session {
					session.End()
				}
			}
		}, "initialize"),
	},
	{
		Name: "ignores-malformed-lines", Breaks: "mcp.rpc.malformed", Over: stdio,
		Summary: "drops broken JSON and invalid envelopes without an error",
		Apply:   onMalformed(func(func()) {}),
	},
	{
		Name: "late-refusals", Only: []string{"mcp.rpc.malformed"}, Over: stdio,
		Summary: "refuses a malformed message only after it has answered the next request",
		Apply:   onMalformed(func(send func()) { time.AfterFunc(50*time.Millisecond, send) }),
	},
	{
		Name: "quits-at-end-of-input", Breaks: "compat.stdio.pipe", Over: stdio,
		Summary: "exits when stdin closes, without finishing its answers",
		Apply: testserver.Method("tools/list", func(c *call, next handler) (object, error) {
			select {
			case <-c.Session.HungUp():
				c.Cancel()
			case <-time.After(100 * time.Millisecond):
			}
			return next(c)
		}),
	},
}

// onMalformed decides when the errors for broken JSON and invalid envelopes are sent.
func onMalformed(hook func(send func())) testserver.Option {
	return testserver.Outgoing(func(m *message, send func(*message)) {
		if code := m.Body.Number("error", "code"); code == testserver.ParseError || code == testserver.InvalidRequest {
			hook(func() { send(m) })
			return
		}
		send(m)
	})
}
