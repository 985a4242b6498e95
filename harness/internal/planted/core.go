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
