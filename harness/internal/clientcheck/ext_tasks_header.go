package clientcheck

import (
	"strconv"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.ext.tasks.header",
	Situations: []*Situation{callDeferred, taskAsks, taskCancelled},
	HTTP:       true,
	Judge:      taskHeader,
	Flaws: []Flaw{{
		Name: "task-without-name", Summary: "polls a task without Mcp-Name",
		Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
			if r.RPCMethod() == "tasks/get" {
				r.Header.Del(mcp.HeaderName)
			}
		}),
		In: []*Situation{callDeferred},
	}},
})

// namingTasks mends the header once it is recorded, so that its lack fails no other check.
var namingTasks = proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
	if id := r.Body.Text("params", "taskId"); id != "" {
		r.Header.Set(mcp.HeaderName, mcp.HeaderValue(id))
	}
})

func taskHeader(j *judge) {
	for _, m := range j.log.sent("tasks/get", "tasks/update", "tasks/cancel") {
		id, sent := shape.Text(m.Params, "taskId"), m.exchange.RequestHeader.Get(mcp.HeaderName)
		got := strconv.Quote(sent)
		if sent == "" {
			got = m.Method + " without it"
		}
		j.expect(id != "" && sent == mcp.HeaderValue(id), "the taskId in "+mcp.HeaderName, got, m.exchange)
	}
}
