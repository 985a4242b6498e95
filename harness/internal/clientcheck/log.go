package clientcheck

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
)

// message is one entry in the ordered log of what both sides said, on any stream.
type message struct {
	mcp.Message
	from mcp.Side
	at   time.Time
	// exchange is what a finding cites: the request that carried the message, or whose answer did.
	// For a line of a stdio server it is the request that it answers, else the latest line before it.
	exchange *exchange
	// eventID and retry are those of the server-sent event.
	eventID, retry string
	// request is set on a response, and response on a request, if the other was seen.
	request, response *message
	// place is the index in the log.
	place int
}

// messages are in the order of time.
type messages []*message

// readLog gathers the messages of the MCP exchanges, and gives each exchange its reply.
func (h *history) readLog() {
	for _, e := range h.all(rpc) {
		e.messages = parseMessages(e.RequestBody, message{from: mcp.FromClient, at: e.Started, exchange: e})
		h.log = append(h.log, e.messages...)
		if len(e.Events) == 0 {
			h.log = append(h.log, parseMessages(e.ResponseBody, message{from: mcp.FromServer, at: e.Answered, exchange: e})...)
		}
		for _, event := range e.Events {
			like := message{from: mcp.FromServer, at: event.Sent, exchange: e, eventID: event.ID, retry: event.Retry}
			h.log = append(h.log, parseMessages(event.Data, like)...)
		}
	}
	slices.SortStableFunc(h.log, func(a, b *message) int { return a.at.Compare(b.at) })
	h.linkResponses()
	for _, e := range h.all(rpc) {
		if len(e.messages) > 0 && e.messages[0].response != nil {
			e.reply = decode[reply](e.messages[0].response.Raw)
		} else if len(e.Events) == 0 {
			e.reply = decode[reply](e.ResponseBody)
		}
	}
}

func parseMessages(text string, like message) messages {
	var parsed messages
	for _, content := range mcp.ParseMessages([]byte(text)) {
		m := like
		m.Message = content
		parsed = append(parsed, &m)
	}
	return parsed
}

// linkResponses pairs each response with the request in its own exchange, else with one in its session.
func (h *history) linkResponses() {
	pending, latestLine := map[string]messages{}, map[string]*exchange{}
	for i, m := range h.log {
		session := m.exchange.session()
		if m.place = i; m.from == mcp.FromClient {
			latestLine[session] = m.exchange
		}
		answered := func(other *message) bool {
			return other.from != m.from && other.IsRequest() && other.response == nil && m.Answers(other.ID)
		}
		if m.IsRequest() {
			pending[session] = append(pending[session], m)
		} else if m.request = cmp.Or(m.exchange.messages.first(answered), pending[session].last(answered)); m.request != nil {
			m.request.response = m
			pending[session] = slices.DeleteFunc(pending[session], func(other *message) bool { return other == m.request })
		}
		if m.from == mcp.FromClient {
			continue
		}
		if m.exchange.stdio() && m.request != nil {
			m.exchange = m.request.exchange
		} else if m.exchange.stdio() {
			m.exchange = cmp.Or(latestLine[session], m.exchange)
		}
		m.exchange.answers = append(m.exchange.answers, m)
	}
}

// capabilities are those that a message of the client declares, or nil.
func (m *message) capabilities() jsontext.Value {
	switch {
	case m.from != mcp.FromClient:
		return nil
	case m.Method == "initialize":
		return m.Param("capabilities")
	}
	return m.Param("_meta", mcp.MetaCapabilities)
}

// sent picks the client's requests and notifications with one of the methods. With none it picks all its messages.
func (all messages) sent(methods ...string) messages { return all.of(mcp.FromClient, methods) }

// received is the same for the server's.
func (all messages) received(methods ...string) messages { return all.of(mcp.FromServer, methods) }

func (all messages) of(side mcp.Side, methods []string) messages {
	return all.where(func(m *message) bool {
		return m.from == side && (len(methods) == 0 || slices.Contains(methods, m.Method))
	})
}

func (all messages) where(keep func(*message) bool) messages { return where(all, keep) }

func (all messages) first(match func(*message) bool) *message { return first(all, match) }

func (all messages) last(match func(*message) bool) *message { return last(all, match) }

func (all messages) before(m *message) messages {
	return all.where(func(other *message) bool { return other.place < m.place })
}

func (all messages) after(m *message) messages {
	return all.where(func(other *message) bool { return other.place > m.place })
}
