package clientcheck

import (
	"net/http"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.ext.tasks.cancel",
	Situations: []*Situation{taskCancelled},
	Judge:      taskCancellation,
	Flaws: []Flaw{
		{
			Name: "cancels-task-by-notice", Summary: "cancels a task with notifications/cancelled",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if r.RPCMethod() == "tasks/cancel" {
					r.Body = r.Body.With("notifications/cancelled", "method").With(r.Body.Get("params", "taskId"), "params", "requestId").Without("id")
					r.Header.Set(mcp.HeaderMethod, "notifications/cancelled")
				}
			}),
		},
		{Name: "abandons-task", Summary: "stops polling a task without cancelling it", Wrap: withheld("tasks/cancel", http.StatusAccepted)},
	},
})

var taskCancelled = &Situation{
	Name: "task-cancelled", Summary: "answers a call with a long task, which the person cancels",
	Since: mcp.Rev20260728, Needs: []string{needsTasks}, Script: namingTasks,
	// The wait is for a client that cancels in the background.
	Steps: []contract.Step{contract.Cancel(1500*time.Millisecond, "slow", nil), contract.Wait(300 * time.Millisecond)},
	TestServer: testserver.All(pollingEvery(pollTime), testserver.AddTool(testserver.Tool{
		Name: "slow", Description: "Takes ten seconds.", ReadOnly: true, Task: "optional", Run: working(10 * time.Second),
	})),
}

// taskCancellation objects only once a poll shows that the client knew of the task. It may cancel
// such a poll like any request.
func taskCancellation(j *judge) {
	const want = "tasks/cancel"
	created, polls := j.createdTask(), j.log.sent("tasks/get")
	if created == nil {
		return
	}
	notice := j.log.sent("notifications/cancelled").first(func(notice *message) bool {
		return polls.first(func(poll *message) bool { return string(poll.ID) == string(notice.Param("requestId")) }) == nil
	})
	outcome, _ := j.Report.Outcome(0)
	switch cancel := j.log.sent(want).first(always); {
	case cancel != nil:
		j.pass(created.exchange, cancel.exchange)
	case len(polls) == 0:
		j.skip(inconclusive("the client did not poll the task, and may have cancelled before it knew of it"), created.exchange)
	case !j.Whole:
	case notice != nil:
		j.broken(want, "notifications/cancelled", created.exchange, notice.exchange)
	case outcome.Error != "":
		j.warn(want, "a client that stopped polling, and left the task running", created.exchange, polls.last(always).exchange)
	}
}
