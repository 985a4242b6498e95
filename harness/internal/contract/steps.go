package contract

import (
	"time"

	"example.com/mcpconform/clients/mcp"
)

// Step is one element of MCPCONFORM_STEPS. A client reports an Outcome for each, and goes on to
// the next even if it failed.
type Step struct {
	Do string `json:"do"`
	// Name is that of a tool, a prompt or a list.
	Name      string     `json:"name,omitempty"`
	URI       string     `json:"uri,omitempty"`
	Arguments mcp.Object `json:"arguments,omitempty"`
	// Argument is the one to complete.
	Argument *Argument `json:"argument,omitempty"`
	// Notifications is the filter of subscriptions/listen.
	Notifications *Filter `json:"notifications,omitempty"`
	Action        Action  `json:"action,omitempty"`
	Count         int     `json:"count,omitzero"`
	Milliseconds  int64   `json:"ms,omitzero"`
}

// Argument is a prompt's argument, and the beginning of its value.
type Argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Filter names the changes to listen for.
type Filter struct {
	Tools     bool     `json:"toolsListChanged,omitzero"`
	Prompts   bool     `json:"promptsListChanged,omitzero"`
	Resources bool     `json:"resourcesListChanged,omitzero"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
}

// ListName is a list that a client can be asked for.
type ListName string

// The lists.
const (
	Tools     ListName = "tools"
	Prompts   ListName = "prompts"
	Resources ListName = "resources"
	Templates ListName = "templates"
)

// Action is what the person behind the client does when the server asks.
type Action string

// The actions. With Decline and Dismiss, a request for sampling is refused too.
const (
	Accept  Action = "accept"
	Decline Action = "decline"
	Dismiss Action = "cancel"
)

// List reads all pages of a list. Its values are the names, or for resources and templates the URIs.
func List(name ListName) Step { return Step{Do: "list", Name: string(name)} }

// Call calls a tool, asking for progress. Its values are the texts of the result's content.
func Call(tool string, arguments mcp.Object) Step {
	return Step{Do: "call", Name: tool, Arguments: arguments}
}

// CallWithin is Call with the client's own time limit for requests set to limit.
func CallWithin(limit time.Duration, tool string, arguments mcp.Object) Step {
	return Step{Do: "call", Name: tool, Arguments: arguments, Milliseconds: limit.Milliseconds()}
}

// Cancel is Call, and a person who cancels it after a time.
func Cancel(after time.Duration, tool string, arguments mcp.Object) Step {
	return Step{Do: "cancel", Name: tool, Arguments: arguments, Milliseconds: after.Milliseconds()}
}

// Read reads a resource. Its values are the texts of the contents.
func Read(uri string) Step { return Step{Do: "read", URI: uri} }

// Get gets a prompt, whose arguments are strings. Its values are the texts of the messages.
func Get(prompt string, arguments mcp.Object) Step {
	return Step{Do: "get", Name: prompt, Arguments: arguments}
}

// Complete asks for completions of a prompt's argument, which are its values.
func Complete(prompt, argument, value string) Step {
	return Step{Do: "complete", Name: prompt, Argument: &Argument{argument, value}}
}

// Listen subscribes until the client exits, and ends once the server has acknowledged that. Before
// 2026-07-28 it is a resources/subscribe for each URI. What arrives is in Report.Notifications.
func Listen(filter Filter) Step { return Step{Do: "listen", Notifications: &filter} }

// Wait does nothing for a time. As a first step, Wait(0) shows that a client follows steps at all.
func Wait(pause time.Duration) Step { return Step{Do: "wait", Milliseconds: pause.Milliseconds()} }

// WaitFor waits until the client has reported count notifications in all, but no longer than limit.
func WaitFor(count int, limit time.Duration) Step {
	return Step{Do: "wait", Count: count, Milliseconds: limit.Milliseconds()}
}

// Answer sets how the client answers elicitation and sampling from now on, and after what delay.
// Until then it accepts at once.
func Answer(action Action, delay time.Duration) Step {
	return Step{Do: "answer", Action: action, Milliseconds: delay.Milliseconds()}
}

// AddRoot gives the client one more root.
func AddRoot(uri string) Step { return Step{Do: "root", URI: uri} }

// Connect opens a second connection and closes it again. It gives up after limit.
func Connect(limit time.Duration) Step {
	return Step{Do: "connect", Milliseconds: limit.Milliseconds()}
}
