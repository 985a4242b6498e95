package protocol

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
)

// first returns the first event that suits, or nil.
func (t traffic) first(suits func(*mcp.Event) bool) *mcp.Event {
	for _, event := range t {
		if suits(event) {
			return event
		}
	}
	return nil
}

func isResponse(e *mcp.Event) bool { return e.IsResponse() }

func (t traffic) oneForEachConnection() traffic {
	seen := map[int]bool{}
	return t.where(func(e *mcp.Event) (isNew bool) {
		isNew, seen[e.Connection] = !seen[e.Connection], true
		return isNew
	})
}

// during returns what the server sent on a connection between a request and its response, unless it belongs to another request.
func (t traffic) during(reply *mcp.Reply) traffic {
	response := t.first(func(e *mcp.Event) bool { return e.IsResponse() && e.Record == reply.Record && e.Request != nil })
	if response == nil {
		return nil
	}
	request := response.Request
	return t.fromServer().where(func(e *mcp.Event) bool {
		between := request.Number < e.Number && e.Number < response.Number
		return between && e.Connection == request.Connection && (e.Request == nil || e.Request == request)
	})
}

// responses maps each request of the client to its first response.
func (t traffic) responses() map[*mcp.Event]*mcp.Event {
	responses := map[*mcp.Event]*mcp.Event{}
	for _, event := range slices.Backward(t) {
		if event.From == mcp.FromServer && event.IsResponse() && event.Request != nil {
			responses[event.Request] = event
		}
	}
	return responses
}

// settled returns the log after a moment has passed since the last response to the requests of the events.
func (p *probe) settled(log, events traffic) traffic {
	responses := log.responses()
	for _, event := range slices.Backward(events) {
		if response := responses[event.Request]; response != nil {
			p.silenceUntil(response.Time.Add(briefly))
		}
	}
	return p.traffic()
}

// typed is the same for two spellings of an id or a token, but not for 1 and "1".
func typed(value jsontext.Value) string {
	value = value.Clone()
	_ = value.Canonicalize(jsontext.CanonicalizeRawInts(false))
	return string(value)
}

// scoped is an id or a token within its connection.
type scoped struct {
	connection int
	name       string
}
