package clientcheck

import (
	"sync"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.ext.tasks.input",
	Situations: []*Situation{taskAsks},
	Judge:      taskInput,
	Flaws: []Flaw{{
		Name: "answers-each-poll", Summary: "answers a key whenever a poll shows it",
		Wrap: proxy.Remembering(func(updates *proxy.Memory[proxy.Body]) proxy.Wrapper {
			return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				answer := next(r.Copy())
				if update, sent := updates.Get(r.Body.Text("params", "taskId")); r.RPCMethod() == "tasks/update" {
					updates.Put(r.Body.Text("params", "taskId"), r.Body)
				} else if sent && answer.Body.Has("result", "inputRequests") {
					r.Body = update.With("again", "id")
					r.Header.Set(mcp.HeaderMethod, "tasks/update")
					next(r)
				}
				return answer
			})
		}),
	}},
})

const (
	taskKey = "question"
	// showings is how many polls show the key, whether or not it has been answered.
	showings = 3
)

var taskAsks = &Situation{
	Name: "task-asks", Summary: "answers the call with a task that needs input, and shows the same key in three polls",
	Since: mcp.Rev20260728, Needs: []string{needsTasks}, Script: namingTasks,
	TestServer: testserver.All(showingAgain, pollingEvery(50*time.Millisecond), func(config *testserver.Config) {
		config.Tools[0].Task = "optional"
		config.Tools[0].Run = func(c *testserver.Call) (_ testserver.Object, err error) {
			if inputs := declaredInputs(c.Revision, c.Capabilities); len(inputs) > 0 && c.Capabilities.Has("extensions", testserver.TasksExtension) {
				inputs[0].Key = taskKey
				_, err = c.Ask(inputs[0])
			}
			return testserver.Textf("Done."), err
		}
	}),
}

// showingAgain lets polls lag behind an update, as the extension allows.
func showingAgain(config *testserver.Config) {
	var mu sync.Mutex
	var waiting testserver.Object
	shown := 0
	config.Apply(testserver.Method("tasks/get", func(c *testserver.Call, next testserver.Handler) (testserver.Object, error) {
		task, err := next(c)
		mu.Lock()
		defer mu.Unlock()
		if task.Has("inputRequests") {
			waiting = task
		}
		if waiting == nil || shown >= showings {
			return task, err
		}
		shown++
		return waiting, nil
	}))
}

func taskInput(j *judge) {
	const want = "one tasks/update for a key"
	shown := j.log.received().where(func(m *message) bool { return shape.Member(m.Result, "inputRequests", taskKey) != nil })
	updates := j.log.sent("tasks/update").where(func(m *message) bool { return m.Param("inputResponses", taskKey) != nil })
	switch {
	case len(shown) == 0 && j.Done:
		j.skip(inapplicable("the client declares no elicitation, sampling or roots, or does not poll"))
	case len(shown) == 0:
	case len(updates) > 1:
		j.broken(want, "another when a later poll showed it again", updates[0].exchange, updates[1].exchange)
	case len(updates) == 1 && len(shown) >= showings:
		j.refrained(updates[0].exchange, shown.last(always).exchange)
	case len(updates) == 0 && j.Whole && len(j.log.sent("tasks/cancel")) == 0:
		j.broken(want, "none, and a client that "+j.Outcome, shown[0].exchange)
	}
}
