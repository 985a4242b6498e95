package errand

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

const defaultPollMilliseconds = 500

// task is the state of a call that the tasks extension has deferred.
type task struct {
	ID            string                    `json:"taskId"`
	Status        string                    `json:"status"`
	PollInterval  int64                     `json:"pollIntervalMs"`
	InputRequests map[string]jsontext.Value `json:"inputRequests"`
	Result        jsontext.Value            `json:"result"`
	Error         *mcp.Error                `json:"error"`
}

// await polls a task to its end, and cancels it if ctx ends first.
func (s *session) await(ctx context.Context, created jsontext.Value) (jsontext.Value, error) {
	var t task
	if err := wire.Decode(created, &t); err != nil {
		return nil, fmt.Errorf("read the task: %w", err)
	}
	id, interval, answered := t.ID, cmp.Or(t.PollInterval, defaultPollMilliseconds), map[string]bool{}
	for {
		if err := sleep(ctx, milliseconds(interval)); err != nil {
			_, refusal := s.aboutTask(ctx, "tasks/cancel", mcp.Object{"taskId": id})
			return nil, errors.Join(err, refusal)
		}
		t, err := s.aboutTask(ctx, "tasks/get", mcp.Object{"taskId": id})
		if err != nil {
			return nil, err
		}
		switch t.Status {
		case "completed":
			return t.Result, nil
		case "failed", "cancelled":
			return nil, fmt.Errorf("the task ended as %s: %w", t.Status, cmp.Or(t.Error, &mcp.Error{Message: "no error was given"}))
		}
		if err := s.updateTask(ctx, id, t.InputRequests, answered); err != nil && ctx.Err() == nil {
			return nil, err
		}
		interval = cmp.Or(t.PollInterval, interval)
	}
}

// updateTask answers each key once, however many polls show it.
func (s *session) updateTask(ctx context.Context, id string, requests map[string]jsontext.Value, answered map[string]bool) error {
	maps.DeleteFunc(requests, func(key string, _ jsontext.Value) bool { return answered[key] })
	responses, err := s.current().InputResponses(ctx, requests)
	if err != nil || len(responses) == 0 {
		return err
	}
	for key := range responses {
		answered[key] = true
	}
	_, err = s.aboutTask(ctx, "tasks/update", mcp.Object{"taskId": id, "inputResponses": responses})
	return err
}

// aboutTask outlasts ctx: what gets cancelled is the task, and not a request about it.
func (s *session) aboutTask(ctx context.Context, method string, params mcp.Object) (t task, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wire.DefaultTimeout)
	defer cancel()
	result, err := s.send(ctx, method, params)
	if err != nil {
		return t, err
	}
	err = wire.Decode(result, &t)
	return t, err
}
