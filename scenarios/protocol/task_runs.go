package protocol

import (
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

const (
	tasksExtensionID = "io.modelcontextprotocol/tasks"
	// A task is polled for this long, and this often at most. Then it is cancelled.
	longestTask = 10 * time.Second
	maxPolls    = 100
)

// taskRun is the life of one task of the tasks extension.
type taskRun struct {
	invocation
	id      string
	created *mcp.Reply
	polls   []*mcp.Reply
	// updates answer tasks/update. The first, if any, had only a key that was never asked for.
	updates []*mcp.Reply
	// subscription is the request that listened for the task, as the log has it.
	subscription *mcp.Event
}

func (t *taskRun) last() *mcp.Reply { return t.polls[len(t.polls)-1] }

func statusOf(reply *mcp.Reply) string { return shape.Text(reply.Result, "status") }

func isTaskResult(result jsontext.Value) bool { return shape.Text(result, "resultType") == "task" }

func taskEnded(reply *mcp.Reply) bool {
	return slices.Contains([]string{"completed", "failed", "cancelled"}, statusOf(reply))
}

// taskClient declares the extension beside all capabilities. It ends the scenario unless the server declares it too.
func (p *probe) taskClient() *mcp.Client {
	if p.extension(tasksExtensionID) == nil {
		harness.Undeclared("tasks")
	}
	extensions := mcp.Object{tasksExtensionID: mcp.Object{}}
	return p.declaring("tasks", withMember(allCapabilities(p.revision), "extensions", extensions)).Client
}

// createTask calls a tool, and answers any rounds that come before the task.
func (p *probe) createTask(tool invocation) (_ *taskRun, created bool) {
	reply := p.converseInRounds(p.taskClient(), tool, tool.responder()).last
	id := shape.Text(reply.Result, "taskId")
	if id == "" {
		id = shape.Text(reply.Result, "task", "taskId") // The form of 2025-11-25, which ext.tasks.created reports.
	}
	return &taskRun{invocation: tool, id: id, created: reply}, served(reply) && isTaskResult(reply.Result)
}

// anyTask returns the run of the task tool, or else of the first read-only tool that became a task. It may be nil.
func (p *probe) anyTask() *taskRun {
	p.taskClient()
	return memo(p, "task", func() *taskRun {
		var tools []invocation
		if tool, arguments, named := p.roleTool(harness.Task); named {
			tools = append(tools, invocation{tool, arguments, true})
		}
		for _, c := range p.calls() {
			if c.tool.Annotations.ReadOnlyHint && c.reply.Raw != nil {
				tools = append(tools, invocation{tool: c.tool, arguments: c.arguments})
			}
		}
		for _, tool := range tools {
			if task, created := p.createTask(tool); created {
				p.follow(task)
				return task
			}
		}
		return nil
	})
}

// needTask is anyTask for a scenario that cannot do without one.
func (p *probe) needTask() *taskRun {
	if p.anyTask() == nil {
		p.noToolFor(harness.Task, "became a task")
	}
	task := p.anyTask()
	task.created.Record.Cite(p.ctx)
	return task
}

// foundTask is needTask for a scenario that needs tasks/get to work.
func (p *probe) foundTask() *taskRun {
	task := p.needTask()
	if !served(task.last()) {
		harness.Inconclusive("tasks/get got %s", task.last())
	}
	return task
}

// follow polls a task at the interval that it names, and answers what it asks.
func (p *probe) follow(task *taskRun) {
	client := p.taskClient()
	poll := func() {
		task.polls = append(task.polls, p.send(client, taskRequest(client, "tasks/get", task.id)))
	}
	if poll(); !served(task.last()) {
		return
	}
	var stop func()
	task.subscription, stop = p.listenFor(taskSubscription(client, task.id), client)
	defer stop()
	answered := map[string]bool{}
	for deadline := time.Now().Add(longestTask); served(task.last()) && !taskEnded(task.last()); poll() {
		p.answerTask(client, task, answered)
		next := time.Now().Add(pollInterval(task.last()))
		if next.After(deadline) || len(task.polls) == maxPolls {
			p.send(client, taskRequest(client, "tasks/cancel", task.id))
			return
		}
		p.silenceUntil(next)
	}
}

func pollInterval(reply *mcp.Reply) time.Duration {
	milliseconds, err := strconv.ParseUint(string(shape.Member(reply.Result, "pollIntervalMs")), 10, 31)
	if err != nil {
		return 250 * time.Millisecond
	}
	return time.Duration(max(milliseconds, 20)) * time.Millisecond
}

func taskSubscription(client *mcp.Client, id string) *mcp.Request {
	return client.Request("subscriptions/listen", mcp.Object{"notifications": mcp.Object{"taskIds": []string{id}}})
}

// listenFor opens a subscription and waits for its first message, unless that would block the server.
func (p *probe) listenFor(request *mcp.Request, client *mcp.Client) (sent *mcp.Event, stop func()) {
	if p.listening().blocked {
		return nil, func() {}
	}
	stream := p.start(client, request)
	p.holdsBy(time.Now().Add(patiently), func() bool { return !p.running(stream) || len(p.about(stream).fromServer()) > 0 })
	return stream.Sent(), func() {
		if p.running(stream) {
			_ = stream.Cancel(p.ctx) // A server that has gone needs no word.
		}
		stream.Close()
	}
}

// sentFor returns the server's messages that belong to a request, which may be nil.
func (p *probe) sentFor(request *mcp.Event) traffic {
	return p.traffic().fromServer().where(func(e *mcp.Event) bool { return request != nil && e.Request == request })
}

func (p *probe) answerTask(client *mcp.Client, task *taskRun, answered map[string]bool) {
	update := func(responses mcp.Object) {
		request := taskRequest(client, "tasks/update", task.id)
		request.Params["inputResponses"] = responses
		task.updates = append(task.updates, p.send(client, request))
	}
	responses := responsesTo(task.last().Result, task.responder())
	for key := range responses {
		if answered[key] {
			delete(responses, key)
		}
		answered[key] = true
	}
	if len(responses) == 0 {
		return
	}
	if task.updates == nil {
		update(mcp.Object{"mcpconform-not-asked": mcp.Object{"action": "decline"}})
	}
	update(responses)
}
