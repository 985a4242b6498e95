package planted

import (
	"time"

	"example.com/mcpconform/harness/internal/testserver"
)

// coreFaults are about messages, transports and tools.
var coreFaults = []Fault{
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
