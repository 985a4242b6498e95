package protocol

import (
	"bytes"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

func messages(s *suite) {
	s.each("mcp.rpc.envelope", "wraps each message as JSON-RPC 2.0 and echoes ids", envelope)
	s.once("mcp.rpc.utf8", "reads text beyond ASCII", unicodeText)
	s.each("mcp.rpc.notification", "does not reply to notifications", notifications)
	s.each("mcp.rpc.malformed", "refuses broken JSON and invalid envelopes", malformed)

	s.each("mcp.rpc.unknown-method", "refuses a method that does not exist", func(p *probe) {
		client := p.shared()
		reply := p.send(client, client.Request(unknownMethod, nil))
		if clientError(reply) && reply.Error == nil {
			p.warn(reply, "error -32601", reply.String())
			return
		}
		p.require(hasCode(reply, mcp.CodeMethodNotFound), "error -32601", reply)
	})

	s.each("mcp.http.unknown-method", "refuses unknown and removed methods", func(p *probe) {
		client := p.shared()
		p.requireError(p.send(client, client.Request(unknownMethod, nil)), "an unknown method", http.StatusNotFound, mcp.CodeMethodNotFound)
		if reply := p.send(client, client.Request("ping", nil)); served(reply) {
			harness.Note("ping is still served")
		} else {
			p.requireError(reply, "ping, which this revision removed", http.StatusNotFound, mcp.CodeMethodNotFound)
		}
	})
}

func envelope(p *probe) {
	client := p.shared()
	steps := slices.Clone(p.steps())
	// Zero is what a test for a missing id gets wrong, and digits in a string what a conversion does.
	for _, id := range []string{`0`, `"1000000"`} {
		request := p.ordinary(client)
		request.ID = jsontext.Value(id)
		reply := p.send(client, request)
		p.require(reply.Raw != nil, "a response to the id "+id, reply)
		steps = append(steps, step{request.Method, request.ID, reply})
	}
	for _, s := range steps {
		p.checkEnvelopes(s)
	}
	if p.overHTTP() {
		p.checkRefusalID(client)
	}
}

// checkRefusalID provokes an error of the HTTP layer. That may lack the id, but not invent one.
func (p *probe) checkRefusalID(client *mcp.Client) {
	request := setHeader(p.ordinary(client), mcp.HeaderVersion, pastRevision)
	if reply := p.send(client, request); reply.Error != nil && !anonymous(reply.Message) && !sameJSON(request.ID, reply.ID) {
		p.warn(reply, "the id "+string(request.ID)+" in the error too, or none", "the id "+string(reply.ID))
	}
}

func (p *probe) checkEnvelopes(s step) {
	const want = "JSON-RPC 2.0 messages"
	for _, message := range s.reply.Messages {
		if faults := shape.Envelope(message.Raw); faults != nil {
			p.broken(s.reply, want, faults...)
		}
	}
	switch {
	case p.overHTTP() && s.reply.Junk != nil:
		p.broken(s.reply, want, prefixed("an event", s.reply.Junk)...)
	case s.reply.Status == http.StatusOK && s.reply.Body != nil && s.reply.Raw == nil:
		p.broken(s.reply, want, s.reply.String())
	case s.id == nil || s.reply.Raw == nil || sameJSON(s.id, s.reply.ID):
	case anonymous(s.reply.Message) && clientError(s.reply):
		// An HTTP layer may refuse a request before anything has read its id.
		p.warn(s.reply, "the id "+string(s.id)+" echoed", "an error without an id")
	default:
		p.broken(s.reply, "the id "+string(s.id)+" echoed", string(s.reply.Raw))
	}
}

func sameJSON(a, b jsontext.Value) bool {
	a, b = a.Clone(), b.Clone()
	return a.Canonicalize() == nil && b.Canonicalize() == nil && bytes.Equal(a, b)
}

// cancellation is a notification that every revision knows. It names no request, and so has no effect.
func cancellation(client *mcp.Client) *mcp.Request {
	return client.Notification("notifications/cancelled", mcp.Object{"requestId": "mcpconform-never-sent"})
}

func notifications(p *probe) {
	client := p.shared()
	for i, notification := range []*mcp.Request{cancellation(client), client.Notification("notifications/"+unknownMethod, nil)} {
		// One wait serves both, since a late response to either is as wrong.
		reply := p.try(client, notification, time.Duration(i)*briefly)
		// HTTP may refuse a notification with an error status and an error that has no id.
		refused := reply.Status >= http.StatusBadRequest && anonymous(reply.Message)
		p.require(reply.Raw == nil || refused, "no response to a notification", reply)
	}
}
