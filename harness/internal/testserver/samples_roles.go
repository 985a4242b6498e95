package testserver

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"
)

// The standard server's tools for each role. None needs arguments.
const (
	// SlowTool reports progress for as many milliseconds as it is told, by default 200.
	SlowTool = "slow"
	// AskingTool asks for a form. It is read-only.
	AskingTool = "ask_user"
	// ChangingTool adds or removes a tool, a prompt and a resource, and alters ChangedURI.
	ChangingTool = "change"
	// FailingTool returns isError.
	FailingTool = "fail"
	// TaskTool can run as a task. It takes milliseconds, and can be told to ask and to fail.
	TaskTool = "task"
)

var errAsked = errors.New("the tool failed, as it was asked to")

func roleTools() []Tool {
	milliseconds := Object{"type": "integer", "minimum": 0, "maximum": 600_000}
	return []Tool{
		{Name: SlowTool, Description: "Takes its time.", Input: Schema(Object{"milliseconds": milliseconds}), Run: slow},
		{Name: ChangingTool, Description: "Changes every list, and " + ChangedURI + ".", Run: change},
		{Name: FailingTool, Description: "Fails.", Run: func(*Call) (Object, error) { return nil, errAsked }},
		{
			Name: TaskTool, Description: "Can run as a task.", Task: "optional", Run: work,
			Input: Schema(Object{"milliseconds": milliseconds, "ask": typed("boolean"), "fail": typed("boolean")}),
		},
	}
}

func (c *Call) duration(usual float64) time.Duration {
	return time.Duration(cmp.Or(c.Arguments().Number("milliseconds"), usual)) * time.Millisecond
}

func slow(c *Call) (Object, error) {
	const steps = 10
	for step := range steps {
		c.Progress(float64(step), steps)
		if err := c.Sleep(c.duration(200) / steps); err != nil {
			return nil, err
		}
	}
	return Textf("done"), nil
}

func work(c *Call) (Object, error) {
	if err := c.Sleep(c.duration(20)); err != nil {
		return nil, err
	}
	switch {
	case c.Arguments()["fail"] == true:
		return nil, errAsked
	case c.Arguments()["ask"] == true:
		return askUser(c)
	}
	return Textf("done"), nil
}

func change(c *Call) (Object, error) {
	const name = "added"
	c.Server.Change(func(catalogue *Catalogue) {
		catalogue.Tools = toggle(catalogue.Tools, func(t Tool) bool { return t.Name == name },
			Tool{Name: name, Description: "Comes and goes.", Run: func(*Call) (Object, error) { return Textf(name), nil }})
		catalogue.Prompts = toggle(catalogue.Prompts, func(p Prompt) bool { return p.Name == name },
			Prompt{Name: name, Get: func(*Call) (Object, error) { return Messages(TextBlock(name)), nil }})
		catalogue.Resources = toggle(catalogue.Resources, func(r Resource) bool { return r.Name == name },
			Resource{URI: "test://added", Name: name, MIME: "text/plain", Text: name})
		if resource := catalogue.Resource(ChangedURI); resource != nil {
			count, _ := strconv.Atoi(resource.Text)
			resource.Text = strconv.Itoa(count + 1)
		}
	})
	for _, list := range []string{"tools", "prompts", "resources"} {
		c.Server.ListChanged(list)
	}
	c.Server.ResourceUpdated(ChangedURI)
	return Textf("changed"), nil
}

func toggle[T any](items []T, matches func(T) bool, item T) []T {
	if slices.ContainsFunc(items, matches) {
		return slices.DeleteFunc(items, matches)
	}
	return append(items, item)
}
