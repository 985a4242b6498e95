package contract

import (
	"bytes"
	"fmt"

	"example.com/mcpconform/clients/wire"
)

// reportPrefix begins each line of a client's report on its standard output.
const reportPrefix = "mcpconform: "

// ErrorKind is how a step failed, as the client's caller would see it.
type ErrorKind string

// The kinds. A client that cannot tell the first two from others reports Failed.
const (
	// NotFound is a missing resource.
	NotFound ErrorKind = "not-found"
	// GaveUp is the client's own time limit or cancellation.
	GaveUp ErrorKind = "gave-up"
	// Failed is any other error, and a tool result with isError.
	Failed ErrorKind = "failed"
	// Unsupported means that the program does not have the step, and did nothing.
	Unsupported ErrorKind = "unsupported"
)

// Outcome is how a step ended.
type Outcome struct {
	Values []string `json:"values"`
	// Error is empty after a success.
	Error   ErrorKind `json:"error"`
	Message string    `json:"message"`
}

// Notification is a change that the client handed to its caller.
type Notification struct {
	Method string `json:"notification"`
	URI    string `json:"uri"`
	// Step is the index of the Listen step that got it, or nil if the client does not tell them apart.
	Step *int `json:"step"`
}

// Report is what a client said of its steps.
type Report struct {
	Notifications []Notification

	steps    []Step
	outcomes map[int]Outcome
	// unreadable is the first line that was meant for the report, and does not fit it.
	unreadable string
}

// Report reads what the client has printed so far. A nil Script has an empty one.
func (s *Script) Report() Report {
	if s == nil {
		return Report{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	report := Report{steps: s.Steps, outcomes: map[int]Outcome{}}
	for line := range bytes.Lines(s.stdout) {
		if text, ours := bytes.CutPrefix(line, []byte(reportPrefix)); ours && !report.add(text) && report.unreadable == "" {
			report.unreadable = wire.Excerpt(string(bytes.TrimSpace(line)), 200)
		}
	}
	return report
}

func (r *Report) add(text []byte) bool {
	var line struct {
		Outcome
		Notification
	}
	switch {
	case wire.Decode(text, &line) != nil, line.Step != nil && (*line.Step < 0 || *line.Step >= len(r.steps)):
		return false
	case line.Method != "":
		r.Notifications = append(r.Notifications, line.Notification)
		return true
	case line.Step == nil:
		return false
	}
	switch line.Error {
	case "", NotFound, GaveUp, Failed, Unsupported:
		r.outcomes[*line.Step] = line.Outcome
		return true
	}
	return false
}

// Outcome is that of the step with this index. It is not reported if the client hung, crashed or
// was stopped before the step ended.
func (r Report) Outcome(step int) (outcome Outcome, reported bool) {
	outcome, reported = r.outcomes[step]
	return outcome, reported
}

// Lacks says why the steps tell nothing about the client, which is then not tested. It is empty if
// there were no steps, or if the program took them on, whether or not it got to their end.
func (r Report) Lacks() string {
	switch {
	case len(r.steps) == 0:
		return ""
	case r.unreadable != "":
		return "the program printed a line that is no report of a step: " + r.unreadable
	case len(r.outcomes) == 0:
		return "the program reported none of the steps in MCPCONFORM_STEPS"
	}
	for i, step := range r.steps {
		if r.outcomes[i].Error == Unsupported {
			return fmt.Sprintf("the program does not have the step %q", step.Do)
		}
	}
	return ""
}
