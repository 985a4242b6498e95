package protocol

import (
	"net/http"
	"slices"

	"github.com/google/uuid"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

func tasksExtension(s *suite) {
	s.late("ext.tasks.created", "describes a new task, and finds it at once", createdTask)
	s.late("ext.tasks.get", "reports a task with what its status needs", polledTask)
	s.late("ext.tasks.update", "acknowledges the answers for a task", updatedTask)
	s.late("ext.tasks.notices", "sends whole tasks, and nothing else, to a listener", taskNotices)
	s.late("ext.tasks.failed", "completes a task whose tool reports an error", failedTask)
	s.late("ext.tasks.cancel", "acknowledges the cancellation of a task", cancelledTask)
	s.late("ext.tasks.unknown", "refuses a task id that it never issued", unknownTask)
	s.late("ext.tasks.undeclared", "refuses the task methods to a client without the extension", undeclaredTasks)
	s.late("ext.tasks.owner", "keeps a task from other users", taskOwner)
	s.late("ext.tasks.opt-in", "creates tasks only for calls that declare the extension", taskOptIn)
}

var taskMethods = []string{"tasks/get", "tasks/update", "tasks/cancel"}

// anotherTask creates a second task like the first, and leaves it to the caller.
func (p *probe) anotherTask() *taskRun {
	task, created := p.createTask(p.foundTask().invocation)
	if !created {
		harness.Inconclusive("%s did not become a task this time: %s", task.tool.Name, task.created)
	}
	return task
}

func failedTask(p *probe) {
	first := p.foundTask()
	var failing []invocation
	if tool, arguments, named := p.roleTool(harness.Failing); named {
		failing = append(failing, invocation{tool: tool, arguments: arguments})
	}
	for _, spoilt := range toolschema.Spoil(first.tool.InputSchema, first.arguments) {
		failing = append(failing, invocation{tool: first.tool, arguments: spoilt.Arguments})
	}
	for _, tool := range failing {
		task, created := p.createTask(tool)
		if !created {
			continue
		}
		p.follow(task)
		carriesIsError := shape.Member(task.last().Result, "result", "isError").Kind() == 't'
		switch status := statusOf(task.last()); {
		case status == "completed" && carriesIsError:
			return
		case status == "failed" && (carriesIsError || harness.Must(p.call(tool.tool, tool.arguments)).result.IsError):
			p.broken(task.last(), "the status completed, since the tool's result has isError", task.last().String())
		}
	}
	harness.Untested(nameFor(harness.Failing), "no task ended in a result with isError")
}

func cancelledTask(p *probe) {
	task, client := p.anotherTask(), p.taskClient()
	reply := conclusive("tasks/cancel", p.send(client, taskRequest(client, "tasks/cancel", task.id)))
	if !served(reply) {
		if now := p.send(client, taskRequest(client, "tasks/get", task.id)); !served(now) || (taskEnded(now) && statusOf(now) != "cancelled") {
			harness.Untested("name a slower one with "+harness.Task.Flag(), "the task ended before it could be cancelled")
		}
	}
	var found findings
	acknowledged(&found, "tasks/cancel", reply)
	found.report(p, "an empty result")
}

func unknownTask(p *probe) {
	client := p.controlled(p.taskClient())
	var found findings
	for _, method := range taskMethods {
		switch reply := conclusive(method, p.askAboutTask(client, method, uuid.NewString())); {
		case hasCode(reply, mcp.CodeInvalidParams):
		case method == "tasks/get":
			found.breach(reply.Record, method+": "+reply.String())
		default:
			found.doubt(reply.Record, method+": "+reply.String())
		}
	}
	found.report(p, "error -32602")
}

// undeclaredTasks uses a real task, since a server may look the id up first.
func undeclaredTasks(p *probe) {
	task, client := p.foundTask(), p.capable().Client
	task.last().Record.Cite(p.ctx)
	wire.MarkControl(p.ctx)
	var found findings
	for _, method := range taskMethods {
		if reply := p.askAboutTask(client, method, task.id); !hasCode(reply, mcp.CodeMissingCapability) {
			found.breach(reply.Record, method+": "+reply.String())
		}
	}
	request := taskSubscription(client, task.id)
	request.Probe = true
	sent, stop := p.listenFor(request, client)
	defer stop()
	for _, event := range p.sentFor(sent) {
		// A server without task notifications leaves taskIds out of its acknowledgment.
		if event.Param("notifications", "taskIds") != nil {
			found.breach(event.Record, "subscriptions/listen: "+string(event.Raw))
		}
	}
	found.report(p, "error -32021")
}

func taskOwner(p *probe) {
	first, second, client := p.foundTask(), p.anotherTask(), p.taskClient()
	defer p.send(client, taskRequest(client, "tasks/cancel", second.id))
	if differing := differingCharacters(first.id, second.id); differing < leastDifference {
		p.warn(second.created, "task ids that cannot be guessed", "two in a row: "+quoted(first.id)+" and "+quoted(second.id))
	}
	other := p.secondUser(client)
	if control := p.send(client, taskRequest(client, "tasks/get", second.id)); !served(control) {
		harness.Inconclusive("the owner's tasks/get got %s", control)
	}
	wire.MarkControl(p.ctx)
	reply := p.askAboutTask(other, "tasks/get", second.id)
	p.require(!served(reply), "a refusal of tasks/get from another user", reply)
	if reply.Status >= http.StatusInternalServerError {
		harness.Inconclusive("the other user's tasks/get got %s", reply)
	}
	// An acknowledgment alone proves nothing, as the server may give one for any id.
	p.askAboutTask(other, "tasks/cancel", second.id)
	if after := p.send(client, taskRequest(client, "tasks/get", second.id)); statusOf(after) == "cancelled" {
		p.broken(after, "a task that another user cannot cancel", after.String())
	}
}

func taskOptIn(p *probe) {
	var found findings
	if task := p.anyTask(); task != nil {
		reply := p.converse(p.capable(), task.invocation, declining).last
		if hasCode(reply, mcp.CodeMissingCapability) && shape.Member(reply.Error.Data, "requiredCapabilities", "extensions", tasksExtensionID) == nil {
			found.breach(reply.Record, "error -32021 that does not name the extension in data.requiredCapabilities")
		}
	}
	for _, event := range p.traffic().results().where(func(e *mcp.Event) bool { return isTaskResult(e.Result) }) {
		switch method := event.Request.Method; {
		case slices.Contains(taskMethods, method): // These have rules of their own.
		case method != "tools/call":
			found.breach(event.Record, "a task for "+method)
		case shape.Member(event.Capabilities, "extensions", tasksExtensionID) == nil:
			found.breach(event.Record, "a task for a call of "+quoted(shape.Text(event.Request.Params, "name"))+" without the extension")
		}
	}
	found.report(p, "a task only for a tools/call that declares the extension")
	p.needTask()
}
