package contract

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// The errors that a report tells apart from others.
var (
	ErrNotFound    = errors.New("no such resource")
	ErrUnsupported = errors.New("this program has no such step")
)

// step is one element of MCPCONFORM_STEPS.
type step struct {
	Do, Name, URI, Action string
	Arguments             Object
	Argument              struct{ Name, Value string }
	Notifications         Filter
	Count                 int
	Milliseconds          int `json:"ms"`
}

// Filter names the changes to listen for.
type Filter struct {
	ToolsListChanged, PromptsListChanged, ResourcesListChanged bool
	ResourceSubscriptions                                      []string
}

func (s step) arguments() Object {
	if s.Arguments == nil {
		return Object{}
	}
	return s.Arguments
}

func (s step) follow(ctx context.Context, session Session, host *Host, open func(context.Context) (Session, error)) ([]string, error) {
	duration := time.Duration(s.Milliseconds) * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(duration, timeout))
	defer cancel()
	switch s.Do {
	case "list":
		return session.List(ctx, s.Name)
	case "call", "cancel":
		texts, _, err := session.Call(ctx, s.Name, s.arguments())
		return texts, err
	case "read":
		return session.Read(ctx, s.URI)
	case "get":
		var arguments map[string]string
		if err := convert(s.Arguments, &arguments); err != nil {
			return nil, err
		}
		return session.Get(ctx, s.Name, arguments)
	case "complete":
		return session.Complete(ctx, s.Name, s.Argument.Name, s.Argument.Value)
	case "listen":
		return nil, session.Listen(ctx, s.Notifications)
	case "wait":
		host.wait(s.Count, duration)
		return nil, nil
	case "answer":
		host.setAnswer(s.Action, duration)
		return nil, nil
	case "root":
		host.addRoot(s.URI)
		return nil, session.RootAdded(ctx, s.URI)
	case "connect":
		second, err := open(ctx)
		if err != nil {
			return nil, err
		}
		return nil, second.Close()
	}
	return nil, ErrUnsupported
}

type reportLine struct {
	Step         *int     `json:"step,omitempty"`
	Values       []string `json:"values,omitempty"`
	Error        string   `json:"error,omitempty"`
	Message      string   `json:"message,omitempty"`
	Notification string   `json:"notification,omitempty"`
	URI          string   `json:"uri,omitempty"`
}

func (line reportLine) print() {
	text, _ := json.Marshal(line) // It holds only strings and numbers.
	fmt.Printf("mcpconform: %s\n", text)
}

func reportStep(index int, values []string, err error) {
	if err != nil {
		reportLine{Step: &index, Error: kindOf(err), Message: err.Error()}.print()
		return
	}
	reportLine{Step: &index, Values: values}.print()
}

func kindOf(err error) string {
	switch {
	case errors.Is(err, ErrUnsupported):
		return "unsupported"
	case errors.Is(err, ErrNotFound):
		return "not-found"
	case errors.Is(err, context.DeadlineExceeded):
		return "gave-up"
	}
	return "failed"
}
