package errand

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/mcpconform/clients/wire"
)

var (
	errUnsupported = errors.New("this client has no such step")
	errNotFound    = errors.New("no such resource")
)

// report prints what came of the steps.
type report struct {
	mu            sync.Mutex
	output        io.Writer
	notifications int
	// heard wakes the step that waits for notifications.
	heard chan struct{}
}

type reportLine struct {
	Step         *int     `json:"step,omitzero"`
	Values       []string `json:"values,omitempty"`
	Error        string   `json:"error,omitempty"`
	Message      string   `json:"message,omitempty"`
	Notification string   `json:"notification,omitempty"`
	URI          string   `json:"uri,omitempty"`
}

func newReport(output io.Writer) *report {
	return &report{output: output, heard: make(chan struct{}, 1)}
}

func (r *report) outcome(step int, values []string, err error) {
	line := reportLine{Step: &step, Values: values}
	if err != nil {
		line = reportLine{Step: &step, Error: kindOf(err), Message: err.Error()}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.print(line)
}

func kindOf(err error) string {
	switch {
	case errors.Is(err, errUnsupported):
		return "unsupported"
	case errors.Is(err, errNotFound):
		return "not-found"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, wire.ErrTimeout):
		return "gave-up"
	}
	return "failed"
}

func (r *report) notification(line reportLine) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.print(line)
	r.notifications++
	select {
	case r.heard <- struct{}{}:
	default:
	}
}

func (r *report) print(line reportLine) {
	text, _ := json.Marshal(line, wire.Lenient) // It holds only strings and numbers.
	fmt.Fprintf(r.output, "mcpconform: %s\n", text)
}

// wait ends after limit, or as soon as count notifications have been reported, unless that is zero.
func (r *report) wait(ctx context.Context, count int, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for ctx.Err() == nil && (count == 0 || r.count() < count) {
		select {
		case <-r.heard:
		case <-ctx.Done():
		}
	}
}

func (r *report) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.notifications
}
