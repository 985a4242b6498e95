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
