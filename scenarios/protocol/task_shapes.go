package protocol

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/scenarios/internal/syntax"
)

// taskMembers has the member that a task needs in each status, if any.
var taskMembers = map[string]string{
	"working": "", "cancelled": "", "input_required": "inputRequests", "completed": "result", "failed": "error",
}

// checkTask judges the members that every task has.
func checkTask(found *findings, record *wire.Entry, task jsontext.Value) {
	if shape.Text(task, "taskId") == "" {
		found.breach(record, "no taskId")
	}
	if _, known := taskMembers[shape.Text(task, "status")]; !known {
		found.breach(record, "the status "+quoted(shape.Text(task, "status")))
	}
	for _, name := range []string{"createdAt", "lastUpdatedAt"} {
		found.syntax(record, name, syntax.Time(shape.Text(task, name)))
	}
	ttl := shape.Member(task, "ttlMs")
	if _, err := strconv.ParseInt(typed(ttl), 10, 64); err != nil && ttl.Kind() != 'n' {
		found.breach(record, "no integer or null as ttlMs")
	}
}

// checkTaskDetail judges the member that goes with the status.
func checkTaskDetail(found *findings, record *wire.Entry, task jsontext.Value) {
	status := shape.Text(task, "status")
	switch member := taskMembers[status]; {
	case member == "":
	case shape.Member(task, member).Kind() != '{':
		found.breach(record, "the status "+status+" without "+member)
	case member == "error":
		found.breach(record, shape.Definition(mcp.Rev20260728, "Error", "error", shape.Member(task, member))...)
	}
}

func createdTask(p *probe) {
	task := p.needTask()
	var found findings
	checkTask(&found, task.created.Record, task.created.Result)
	found.report(p, "a flat task with taskId, status, createdAt, lastUpdatedAt and ttlMs")
	p.require(served(conclusive("tasks/get", task.polls[0])), "a task that tasks/get finds at once", task.polls[0])
}

func polledTask(p *probe) {
	task := p.foundTask()
	var created, found findings
	checkTask(&created, nil, task.created.Result)
	for _, poll := range task.polls {
		// A server that describes its tasks wrongly does so from the start, and ext.tasks.created has said so.
		if created.breaches.lines == nil && created.doubts.lines == nil {
			checkTask(&found, poll.Record, poll.Result)
		}
		checkTaskDetail(&found, poll.Record, poll.Result)
		switch resultType := shape.Text(poll.Result, "resultType"); resultType {
		case "complete":
		case "task": // Two examples in the extension's text have it.
			found.doubt(poll.Record, "the resultType task")
		default:
			found.breach(poll.Record, "the resultType "+quoted(resultType))
		}
	}
	task.last().Record.Cite(p.ctx)
	found.report(p, "the resultType complete, and the task with what its status needs")
	if !taskEnded(task.last()) {
		harness.Note("the task was cancelled before its end, after %d polls", len(task.polls))
	}
}

// acknowledged wants an empty result. Further members are legal, but the task itself is the answer of 2025-11-25.
func acknowledged(found *findings, method string, reply *mcp.Reply) {
	switch {
	case !served(reply) || shape.Text(reply.Result, "resultType") != "complete":
		found.breach(reply.Record, method+": "+reply.String())
	case shape.Member(reply.Result, "status") != nil:
		found.doubt(reply.Record, method+": the task instead of an empty result")
	}
}

func updatedTask(p *probe) {
	task := p.foundTask()
	if task.updates == nil {
		harness.Untested("name one that asks with "+harness.Task.Flag(), "the task asked for no input")
	}
	var found findings
	if unasked := task.updates[0]; !served(unasked) && served(task.updates[1]) {
		found.doubt(unasked.Record, "an answer under an unknown key is not ignored: "+unasked.String())
	}
	for _, reply := range task.updates[1:] {
		reply.Record.Cite(p.ctx)
		acknowledged(&found, "tasks/update", conclusive("tasks/update", reply))
	}
	asked := map[string]jsontext.Value{}
	for _, poll := range task.polls {
		for key, request := range inputRequestsOf(poll.Result) {
			if earlier := asked[key]; earlier != nil && !sameJSON(earlier, request.Raw) {
				found.breach(poll.Record, "the key "+quoted(key)+" for two requests")
			}
			asked[key] = request.Raw
		}
	}
	found.report(p, "an empty result, and one key for each request of the task")
}

func taskNotices(p *probe) {
	task := p.foundTask()
	var polled, found findings
	checkTask(&polled, nil, task.last().Result)
	checkTaskDetail(&polled, nil, task.last().Result)
	seen := false
	for _, event := range p.sentFor(task.subscription) {
		switch {
		case slices.Contains([]string{"notifications/progress", "notifications/message"}, event.Method):
			found.breach(event.Record, event.Method+" on the subscription")
		case event.Method == "notifications/tasks" && polled.breaches.lines == nil:
			seen = true
			event.Record.Cite(p.ctx)
			checkTask(&found, event.Record, event.Params)
			checkTaskDetail(&found, event.Record, event.Params)
		}
	}
	if found.report(p, "the whole task, as tasks/get gives it, and no progress or logs"); !seen {
		harness.Skipf("the server sent no notifications/tasks that could be compared with tasks/get")
	}
}
