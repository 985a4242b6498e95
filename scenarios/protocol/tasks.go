package protocol

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

// tasks has the checks on the experimental tasks of 2025-11-25 that create no task.
func tasks(s *suite) {
	s.each("mcp.tasks.capability", "serves the task methods that it declares", taskCapability)
	s.each("mcp.tasks.ignored", "ignores task in a call, unless it declares tasks", taskIgnored)

	s.each("mcp.tasks.unknown", "refuses a task id that it never issued", func(p *probe) {
		p.needs("tasks")
		client := p.shared()
		var found findings
		for _, method := range []string{"tasks/get", "tasks/result", "tasks/cancel"} {
			if method == "tasks/cancel" && p.taskSupport("cancel") == nil {
				continue
			}
			// A method that is not served is the subject of mcp.tasks.capability.
			if reply := p.askAboutTask(client, method, uuid.NewString()); !hasCode(reply, mcp.CodeInvalidParams, mcp.CodeMethodNotFound) {
				found.breach(reply.Record, method+": "+reply.String())
			} else if hasCode(reply, mcp.CodeMethodNotFound) && method == "tasks/get" {
				harness.Skipf("tasks/get is not served")
			}
		}
		found.report(p, "error -32602")
	})
}

func (p *probe) taskSupport(path ...string) jsontext.Value {
	return shape.Member(p.door.Shared(p.ctx, p.revision).Server.Capabilities["tasks"], path...)
}

func (p *probe) runsCallsAsTasks() bool { return p.taskSupport("requests", "tools", "call") != nil }

// taskRequest builds a request about one task, in either form of tasks.
func taskRequest(client *mcp.Client, method, id string) *mcp.Request {
	request := client.Request(method, mcp.Object{"taskId": id})
	if client.Revision.Modern() {
		setHeader(request, mcp.HeaderName, mcp.HeaderValue(id))
	}
	if method == "tasks/update" {
		request.Params["inputResponses"] = mcp.Object{}
	}
	return request
}

// askAboutTask sends a request that the server should refuse.
func (p *probe) askAboutTask(client *mcp.Client, method, id string) *mcp.Reply {
	request := taskRequest(client, method, id)
	request.Probe = true
	reply := p.try(client, request, patiently)
	if reply.Status == 0 && reply.Raw == nil {
		harness.Inconclusive("%s got %s", method, reply)
	}
	return reply
}

func taskCapability(p *probe) {
	const want = "the task methods and tools that capabilities.tasks declares"
	var found findings
	for _, page := range p.listed().pages {
		for _, tool := range shape.Items(shape.Member(page.Result, "tools")) {
			if slices.Contains([]string{"optional", "required"}, shape.Text(tool, "execution", "taskSupport")) && !p.runsCallsAsTasks() {
				found.doubt(page.Record, quoted(shape.Text(tool, "name"))+" offers tasks, without tasks.requests.tools.call")
			}
		}
	}
	if !p.declares("tasks") {
		found.report(p, want)
		harness.Undeclared("tasks")
	}
	client := p.shared()
	for method, declared := range map[string]bool{"tasks/get": p.runsCallsAsTasks(), "tasks/cancel": p.taskSupport("cancel") != nil} {
		if !declared {
			continue
		}
		if reply := p.askAboutTask(client, method, uuid.NewString()); hasCode(reply, mcp.CodeMethodNotFound) {
			found.breach(reply.Record, method+": "+reply.String())
		}
	}
	if p.taskSupport("list") != nil {
		if reply := conclusive("tasks/list", p.send(client, client.Request("tasks/list", mcp.Object{}))); !served(reply) {
			found.breach(reply.Record, "tasks/list: "+reply.String())
		}
	}
	found.report(p, want)
}

func taskIgnored(p *probe) {
	if p.runsCallsAsTasks() {
		harness.Skipf("the server declares tasks")
	}
	control, found := p.readOnlyCall(anyCall)
	if !found {
		p.noCall("read-only tool", func(tool mcp.Tool) bool { return tool.Annotations.ReadOnlyHint })
	}
	client := p.door.Shared(p.ctx, p.revision)
	request := p.toolRequest(client, control.tool, control.arguments)
	request.Params["task"], request.Probe = mcp.Object{"ttl": 60_000}, true
	reply := conclusive(request.Method, p.send(client, request))
	if toolSucceeded(reply) && (shape.Member(reply.Result, "task") == nil || shape.Member(reply.Result, "content") != nil) {
		return
	}
	if again := harness.Must(p.call(control.tool, control.arguments)); !again.succeeded() {
		harness.Inconclusive("a plain call of %s now gets %s", control.tool.Name, again)
	}
	p.broken(reply, "the usual result of "+control.tool.Name+", since the server does not declare tasks", reply.String())
}
