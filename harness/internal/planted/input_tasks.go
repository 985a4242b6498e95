package planted

import (
	"sync"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/internal/testserver"
)

var (
	ofTasks = []string{"mcp.tasks", "ext.tasks", "mcp.result.type", "mcp.rpc.schema"}
	// A task that asks stays open until it is answered, however slow the machine.
	askingTask = roles{harness.Task: {Name: testserver.TaskTool, Arguments: []byte(`{"ask":true}`)}}
)

// optedIn treats every request of the methods as if it declared the tasks extension.
func optedIn(methods ...string) testserver.Option {
	return func(c *config) {
		for _, method := range methods {
			c.Apply(testserver.Method(method, func(c *call, next handler) (object, error) {
				c.Capabilities.Set(object{}, "extensions", testserver.TasksExtension)
				return next(c)
			}))
		}
	}
}

// inTasks changes the tasks in the results of the methods.
func inTasks(edit func(task object), methods ...string) testserver.Option {
	return testserver.Results(func(_ *call, result object) {
		if result.Has("taskId") {
			edit(result)
		}
	}, methods...)
}

var unknownTaskIsInternal = testserver.Errors(func(m *message) {
	if m.Body.Number("error", "code") == testserver.InvalidParams {
		m.Body.Set(testserver.InternalError, "error", "code")
	}
}, "tasks/get")

func refusing(method string, code int) testserver.Option {
	return testserver.Method(method, func(c *call, next handler) (object, error) {
		if _, err := next(c); err != nil && c.Modern() {
			return nil, err
		}
		return nil, testserver.Errorf(code, "%s is not supported", method)
	})
}

var taskFaults = []Fault{
	{
		Name: "task-list-unserved", Breaks: "mcp.tasks.capability", Revisions: nov25, Only: ofTasks,
		Summary: "declares tasks.list, and does not serve it",
		Apply:   refusing("tasks/list", testserver.MethodNotFound),
	},
	{
		Name: "no-tasks", Only: ofTasks,
		Summary: "has no tasks of either kind",
		Apply:   testserver.All(testserver.Without("tasks"), testserver.Without("extensions", testserver.TasksExtension)),
	},
	{
		Name: "task-refused", Breaks: "mcp.tasks.ignored", Given: []string{"no-tasks"},
		Summary: "has no tasks, and refuses a call that asks for one",
		Apply: testserver.Method("tools/call", func(c *call, next handler) (object, error) {
			if c.Params.Has("task") {
				return nil, testserver.Errorf(testserver.InternalError, "tasks are not supported")
			}
			return next(c)
		}),
	},
	{
		Name: "unknown-task-internal", Breaks: "mcp.tasks.unknown", Revisions: nov25, Only: ofTasks,
		Summary: "answers -32603 for an unknown task of 2025-11-25",
		Apply:   unknownTaskIsInternal,
	},
	{
		Name: "unknown-task-internal-since-2026", Breaks: "ext.tasks.unknown", Revisions: modern, Only: ofTasks,
		Summary: "answers -32603 for an unknown task of the extension",
		Apply:   unknownTaskIsInternal,
	},
	{
		Name: "task-that-asks", Over: both, Roles: askingTask, Revisions: modern, Only: append([]string{"ext.tasks", "mcp.listen"}, ofInput...),
		Summary: "has a task that needs a form filled in",
		Apply:   testserver.All(),
	},
	{
		Name: "read-only-task", Unnamed: true, Revisions: modern, Only: ofTasks,
		Summary: "has a read-only tool that runs only as a task",
		Apply: func(c *config) {
			c.Tool(testserver.TaskTool).ReadOnly, c.Tool(testserver.TaskTool).Task = true, "required"
		},
	},
	{
		Name: "task-for-any-client", Breaks: "ext.tasks.opt-in", Revisions: modern, Only: ofTasks,
		Summary: "makes a task of a call that does not declare the extension",
		Apply:   optedIn("tools/call"),
	},
	{
		Name: "task-methods-for-any-client", Breaks: "ext.tasks.undeclared", Revisions: modern, Only: ofTasks,
		Summary: "serves tasks/get to a client that does not declare the extension",
		Apply:   optedIn("tasks/get"),
	},
	{
		Name: "task-with-old-ttl", Breaks: "ext.tasks.created", Revisions: modern, Only: ofTasks,
		Summary: "calls the lifetime of a task ttl, as 2025-11-25 did",
		Apply: inTasks(func(task object) {
			task.Delete("ttlMs")
			task["ttl"] = 60_000
		}),
	},
	{
		Name: "task-without-result", Breaks: "ext.tasks.get", Revisions: modern, Only: ofTasks,
		Summary: "reports a task as completed, without its result",
		Apply:   inTasks(func(task object) { task.Delete("result") }, "tasks/get"),
	},
	{
		Name: "tool-error-fails-task", Breaks: "ext.tasks.failed", Revisions: modern, Only: ofTasks,
		Summary: "ends a task as failed when its tool returns isError",
		Apply: inTasks(func(task object) {
			if task.Get("result", "isError") == true {
				task.Delete("result")
				task["status"], task["error"] = "failed", object{"code": testserver.InternalError, "message": "the tool failed"}
			}
		}, "tasks/get"),
	},
	{
		Name: "task-update-refused", Breaks: "ext.tasks.update", Roles: askingTask, Revisions: modern, Only: ofTasks,
		Summary: "takes the answers for a task, and replies with an error",
		Apply:   refusing("tasks/update", testserver.InternalError),
	},
	{
		Name: "task-cancel-refused", Breaks: "ext.tasks.cancel", Roles: askingTask, Revisions: modern, Only: ofTasks,
		Summary: "cancels a task, and replies with an error",
		Apply:   refusing("tasks/cancel", testserver.InternalError),
	},
	{
		Name: "task-notice-bare", Breaks: "ext.tasks.notices", Roles: askingTask, Over: both, Revisions: modern, Only: ofTasks,
		Summary: "notifies of a task with only its id and status",
		Apply: testserver.Sent("notifications/tasks", func(params object) {
			for _, member := range []string{"createdAt", "lastUpdatedAt", "ttlMs", "result"} {
				params.Delete(member)
			}
		}),
	},
	{
		Name: "task-for-any-user", Breaks: "ext.tasks.owner", TwoUsers: true, Revisions: modern, Only: ofTasks,
		Summary: "shows a task to whoever knows its id",
		Apply: func(c *config) {
			var owners sync.Map
			c.Apply(
				testserver.Results(func(c *call, result object) { owners.Store(result.Text("taskId"), c.User) }, "tools/call"),
				testserver.Method("tasks/get", func(c *call, next handler) (object, error) {
					owner, _ := owners.Load(c.Params.Text("taskId"))
					c.User, _ = owner.(string)
					return next(c)
				}))
		},
	},
}
