package clientcheck

import (
	"fmt"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.ext.tasks.either",
	Situations: []*Situation{readDeferred},
	Completes:  []*Situation{callDeferred},
	Judge:      takesTasks,
	Flaws: []Flaw{
		{
			Name: "declares-tasks-only", Summary: "declares the extension for tasks, and refuses a task",
			Wrap: seeingTasksAs("unknown"), In: []*Situation{callDeferred},
		},
		{
			Name: "task-is-result", Summary: "takes a task for the result of its call",
			Wrap: seeingTasksAs("complete"), In: []*Situation{callDeferred},
		},
		{
			Name: "polls-at-will", Summary: "does not look at pollIntervalMs",
			Wrap: proxy.Results(proxy.Set(1, "pollIntervalMs"), "tools/call", "tasks/get"), In: []*Situation{callDeferred},
		},
		{
			Name: "task-is-contents", Summary: "takes a task for the result of a read",
			Wrap: seeingTasksAs("complete"), In: []*Situation{readDeferred},
		},
	},
})

const (
	needsTasks = "extensions." + testserver.TasksExtension
	pollTime   = 250 * time.Millisecond
)

var callDeferred = &Situation{
	Name: "call-deferred", Summary: "answers the call with a task, which takes a second",
	Since: mcp.Rev20260728, Needs: []string{needsTasks}, Script: namingTasks, After: streamedCall,
	TestServer: testserver.All(pollingEvery(pollTime), func(c *testserver.Config) { c.Tools[0].Task, c.Tools[0].Run = "optional", working(4*pollTime) }),
}

// working takes its time only for a client that has tasks.
func working(duration time.Duration) testserver.Handler {
	return func(c *testserver.Call) (testserver.Object, error) {
		if !c.Capabilities.Has("extensions", testserver.TasksExtension) {
			return testserver.Textf("Done."), nil
		}
		return testserver.Textf("Done."), c.Sleep(duration)
	}
}

func pollingEvery(interval time.Duration) testserver.Option {
	return testserver.Results(func(_ *testserver.Call, result testserver.Object) {
		if result.Has("taskId") {
			result["pollIntervalMs"] = interval.Milliseconds()
		}
	})
}

const plainResource, deferredResource = "test://plain", "test://deferred"

var readDeferred = &Situation{
	Name: "read-deferred", Summary: "answers one read as usual, and another with a task",
	Since: mcp.Rev20260728, Needs: []string{needsTasks},
	Steps: []contract.Step{contract.Read(plainResource), contract.Read(deferredResource)},
	TestServer: func(config *testserver.Config) {
		config.Resources = []testserver.Resource{{URI: plainResource, Name: "plain"}, {URI: deferredResource, Name: "deferred"}}
		config.Methods["resources/read"] = func(c *testserver.Call) (testserver.Object, error) {
			if now := time.Now().UTC().Format(time.RFC3339); c.Params.Text("uri") == deferredResource {
				return testserver.Object{
					"resultType": "task", "taskId": "of-a-read", "status": "working", "createdAt": now, "lastUpdatedAt": now, "ttlMs": nil, "pollIntervalMs": 10,
				}, nil
			}
			contents := []testserver.Object{{"uri": plainResource, "text": "Done."}}
			return testserver.Object{"contents": contents, "ttlMs": 0, "cacheScope": "private"}, nil
		}
	},
}

// createdTask is the first result that is a task, or nil.
func (h *history) createdTask() *message {
	return h.log.received().first(func(m *message) bool { return m.request != nil && shape.Text(m.Result, "resultType") == "task" })
}

// aboutTasks picks the client's requests about any task.
func (all messages) aboutTasks() messages {
	return all.sent().where(func(m *message) bool { return strings.HasPrefix(m.Method, "tasks/") })
}

func takesTasks(j *judge) {
	switch created := j.createdTask(); {
	case created == nil:
	case j.Situation == readDeferred:
		j.expectTaskRefused(created)
	default:
		j.expectPolling(created)
	}
}

// expectPolling counts the polls in all the time that they took, which a busy machine can only lengthen.
func (j *judge) expectPolling(created *message) {
	polls := j.log.sent("tasks/get")
	ended := j.log.received().first(func(m *message) bool {
		return shape.Text(m.Result, "status") == "completed" || shape.Text(m.Params, "status") == "completed"
	})
	if latest := polls.last(always); latest != nil && len(polls) > int(latest.at.Sub(created.at)/pollTime)+2 {
		j.warn(fmt.Sprint("a poll every ", pollTime, ", as pollIntervalMs asks"), "more than that", created.exchange, latest.exchange)
	}
	switch {
	case !j.Done:
	case ended != nil:
		j.pass(created.exchange, ended.exchange)
	case len(j.log.aboutTasks()) == 0:
		j.broken("tasks/get for a call that became a task", "none, and a client that reported success", created.exchange)
	default:
		j.warn("polling until the task has ended", "a client that reported success before that", created.exchange)
	}
}

func (j *judge) expectTaskRefused(created *message) {
	const want = "an error for a task in answer to resources/read"
	plain, _ := j.Report.Outcome(0)
	deferred, reported := j.Report.Outcome(1)
	switch poll := j.log.sent("tasks/get").first(always); {
	case poll != nil:
		j.broken(want, "tasks/get", created.exchange, poll.exchange)
	case !reported || plain.Error != "":
	default:
		j.expect(deferred.Error != "", want, "a read that the client reported as a success", created.exchange)
	}
}

func seeingTasksAs(resultType string) proxy.Wrapper {
	return proxy.Results(func(result proxy.Body) proxy.Body {
		if result.Text("resultType") != "task" {
			return result
		}
		return result.With(resultType, "resultType")
	})
}
