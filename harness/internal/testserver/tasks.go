package testserver

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"
)

const pollInterval = 10 // milliseconds

// task is a tool call in the background, of 2025-11-25 or of the tasks extension.
type task struct {
	id       string
	call     *Call
	created  time.Time
	done     chan struct{}
	answered chan struct{}

	mu      sync.Mutex
	status  string
	updated time.Time
	// inputs are the requests that wait for answers.
	inputs, answers Object
	result          Object
	failure         *Error
}

// hasTasks reports whether the server runs tasks in the call's revision.
func (c *Call) hasTasks() bool {
	if c.modern {
		return c.offers("extensions", TasksExtension)
	}
	return c.Revision == Rev20251125 && c.offers("tasks")
}

func (c *Call) needTasksExtension() error {
	if !c.Capabilities.Has("extensions", TasksExtension) {
		return missingCapabilities(Object{"extensions": Object{TasksExtension: Object{}}})
	}
	return nil
}

func (c *Call) runsAsTask(tool *Tool) (bool, error) {
	switch asked := c.Params.Has("task"); {
	case !c.hasTasks():
		return false, nil
	case c.modern && tool.Task == "required":
		return true, c.needTasksExtension()
	case c.modern:
		return tool.Task != "" && c.needTasksExtension() == nil, nil
	case asked && tool.Task == "":
		return false, Errorf(MethodNotFound, "%s cannot run as a task", tool.Name)
	case !asked && tool.Task == "required":
		return false, Errorf(MethodNotFound, "%s runs only as a task", tool.Name)
	default:
		return asked, nil
	}
}

func startTask(c *Call, run Handler) Object {
	background, now := *c, time.Now()
	t := &task{
		id: rand.Text(), call: &background, created: now, updated: now, status: "working",
		done: make(chan struct{}), answered: make(chan struct{}, 1), answers: Object{},
	}
	background.task, background.Stream = t, c.Session.Standalone()
	background.ctx, background.cancel = context.WithCancel(c.Server.ctx)
	c.Server.mu.Lock()
	c.Server.tasks = append(c.Server.tasks, t)
	c.Server.mu.Unlock()
	created := t.describe()
	go func() { t.finish(run(&background)) }()
	if !c.modern {
		return Object{"task": created}
	}
	created["resultType"] = "task"
	return created
}

// describe returns the task as tasks/get does.
func (t *task) describe() Object {
	t.mu.Lock()
	defer t.mu.Unlock()
	const layout = "2006-01-02T15:04:05.000Z07:00"
	state := Object{
		"taskId": t.id, "status": t.status,
		"createdAt": t.created.UTC().Format(layout), "lastUpdatedAt": t.updated.UTC().Format(layout),
	}
	if t.status == "failed" {
		state["statusMessage"] = "the tool failed"
	}
	if !t.call.modern {
		state["ttl"], state["pollInterval"] = nil, pollInterval
		return state
	}
	state["ttlMs"], state["pollIntervalMs"] = nil, pollInterval
	switch t.status {
	case "input_required":
		state["inputRequests"] = maps.Clone(t.inputs)
	case "completed":
		state["result"] = entry(Object{"resultType": "complete"}, t.result)
	case "failed":
		state["error"] = t.failure
	}
	return state
}

// move changes a task that has not ended, and tells those who listen for it.
func (t *task) move(change func() (status string)) (moved bool) {
	t.mu.Lock()
	if moved = t.status == "working" || t.status == "input_required"; moved {
		t.status, t.updated = change(), time.Now()
		if t.status != "working" && t.status != "input_required" {
			close(t.done)
		}
	}
	t.mu.Unlock()
	if moved {
		t.call.Server.announce("notifications/tasks", t.describe(),
			func(*Session) bool { return false },
			func(filter Object) bool { return slices.Contains(filter.Texts("taskIds"), t.id) })
	}
	return moved
}

func (t *task) finish(result Object, err error) {
	t.move(func() string {
		if t.result = result; err != nil {
			t.failure = asError(err)
		}
		// Only 2025-11-25 counts a result with isError as a failure.
		if err != nil || result["isError"] == true && !t.call.modern {
			return "failed"
		}
		return "completed"
	})
}

func (t *task) ask(inputs []Input) (Object, error) {
	t.move(func() string {
		t.inputs = Object{}
		for _, input := range inputs {
			t.inputs[input.Key] = input.request()
		}
		return "input_required"
	})
	select {
	case <-t.answered:
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.answers.Clone(), nil
	case <-t.call.ctx.Done():
		return nil, t.call.ctx.Err()
	}
}

// visibleTasks are those of the caller, in the call's era.
func (c *Call) visibleTasks() []*task {
	c.Server.mu.Lock()
	defer c.Server.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.Server.tasks), func(t *task) bool {
		return t.call.User != c.User || t.call.modern != c.modern || !c.modern && t.call.Session.ID != c.Session.ID
	})
}

func (c *Call) findTask(id string) *task {
	if found := find(c.visibleTasks(), func(t *task) bool { return t.id == id }); found != nil {
		return *found
	}
	return nil
}

func onTask(handle func(*Call, *task) (Object, error)) Handler {
	return when((*Call).hasTasks, func(c *Call) (Object, error) {
		if err := c.needTasksExtension(); err != nil && c.modern {
			return nil, err
		}
		t := c.findTask(c.Params.Text("taskId"))
		if t == nil {
			return nil, Errorf(InvalidParams, "there is no such task")
		}
		return handle(c, t)
	})
}

func getTask(_ *Call, t *task) (Object, error) { return t.describe(), nil }

func listTasks(c *Call) (Object, error) {
	return page(c, "tasks", c.Server.config.PageSize, c.visibleTasks(), (*task).describe)
}

func cancelTask(c *Call, t *task) (Object, error) {
	moved := t.move(func() string {
		t.failure = Errorf(InternalError, "the task was cancelled")
		return "cancelled"
	})
	t.call.Cancel()
	switch {
	case c.modern:
		return Object{}, nil
	case !moved:
		return nil, Errorf(InvalidParams, "the task has ended")
	}
	return t.describe(), nil
}

func updateTask(c *Call, t *task) (Object, error) {
	given := c.Params.Object("inputResponses")
	if given == nil {
		return nil, Errorf(InvalidParams, "inputResponses must be an object")
	}
	t.move(func() string {
		for key := range t.inputs {
			if given.Has(key) {
				t.answers[key] = given[key]
				delete(t.inputs, key)
			}
		}
		if t.status == "input_required" && len(t.inputs) == 0 {
			t.answered <- struct{}{}
			return "working"
		}
		return t.status
	})
	return Object{}, nil
}

func taskResult(c *Call, t *task) (Object, error) {
	select {
	case <-t.done:
	case <-c.ctx.Done():
		return nil, c.ctx.Err()
	}
	if t.failure != nil {
		return nil, t.failure
	}
	return entry(Object{"_meta": Object{MetaRelatedTask: Object{"taskId": t.id}}}, t.result), nil
}
