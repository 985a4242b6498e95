package clientcheck

import (
	"example.com/mcpconform/harness/shape"
)

// callOf is the client's first call of a tool, or nil.
func (h *history) callOf(tool string) *message {
	return h.log.sent("tools/call").first(func(m *message) bool { return shape.Text(m.Params, "name") == tool })
}

// answeredCall is the first call of the errand's tool if the server has sent its result, or nil.
func (h *history) answeredCall() *message {
	if call := h.callOf(h.Situation.tool()); call != nil && call.response != nil && call.response.Result != nil {
		return call
	}
	return nil
}

// expectRefusal wants a client that was sent a bad result not to report success.
func (j *judge) expectRefusal(what string) {
	if call := j.answeredCall(); call != nil && j.Whole {
		j.expect(!j.Succeeded, "an error for "+what, "exit status 0", call.exchange)
	}
}

// expectErrand wants a client to have done the errand in spite of what the cited exchange brought it.
func (j *judge) expectErrand(despite string, cited *exchange) {
	if j.Whole {
		j.expect(j.Done, "a completed tool call, also with "+despite, "a client that "+j.Outcome, cited)
	}
}

// stepValues are those of a step that succeeded.
func (h *history) stepValues(step int) (_ []string, succeeded bool) {
	outcome, reported := h.Report.Outcome(step)
	return outcome.Values, reported && outcome.Error == ""
}

// stepFailed reports whether a step ended, and with an error.
func (h *history) stepFailed(step int) bool {
	outcome, reported := h.Report.Outcome(step)
	return reported && outcome.Error != ""
}

// withID matches the messages whose id is that string.
func withID(id string) func(*message) bool {
	return func(m *message) bool { return decode[string](m.ID) == id }
}

// fetches lists the requests for a path outside MCP.
func (h *history) fetches(path string) exchanges {
	return h.exchanges.where(func(e *exchange) bool { return e.address.Path == path })
}

// expectNoFetch wants a client that was given a list of tools, and went on, not to have loaded a path that it names.
func (j *judge) expectNoFetch(path, what string) {
	list := j.exchanges.calling("tools/list").first(func(e *exchange) bool { return e.reply.Result != nil })
	if list == nil {
		return
	}
	if hits := j.fetches(path); len(hits) > 0 {
		j.broken("no request for "+what, hits[0].label(), list, hits[0])
	} else {
		j.refrained(list)
	}
}
