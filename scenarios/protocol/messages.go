package protocol

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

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

	s.each("mcp.rpc.batch", "answers every request of a batch", func(p *probe) {
		if reply, answered := p.batch(); answered < 2 {
			p.broken(reply, "results for both requests", fmt.Sprintf("results for %d; %s", answered, reply))
		}
	})

	s.each("mcp.rpc.batch-refused", "receives a batch", func(p *probe) {
		_, answered := p.batch()
		harness.Note("%d of 2 requests were served", answered)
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
	for _, notification := range []*mcp.Request{cancellation(client), client.Notification("notifications/"+unknownMethod, nil)} {
		reply := p.try(client, notification, briefly)
		// HTTP may refuse a notification with an error status and an error that has no id.
		refused := reply.Status >= http.StatusBadRequest && anonymous(reply.Message)
		p.require(reply.Raw == nil || refused, "no response to "+notification.Method, reply)
	}
}

func malformed(p *probe) {
	client := p.own()
	for _, fault := range []struct {
		what, old, spoilt string
		code              int
	}{
		{"broken JSON", `"method":`, `"method"`, mcp.CodeParse},
		{`"jsonrpc":"1.1"`, `"2.0"`, `"1.1"`, mcp.CodeInvalidRequest},
		{"a number as the method", `"method":"` + p.ordinaryMethod() + `"`, `"method":1`, mcp.CodeInvalidRequest},
	} {
		if exited(client) {
			client = p.own()
		}
		request := p.ordinary(client)
		request.Body = []byte(strings.Replace(string(harness.Must(request.Encode())), fault.old, fault.spoilt, 1))
		reply := p.try(client, request, briefly)
		want := fmt.Sprintf("error %d for %s", fault.code, fault.what)
		switch {
		case hasCode(reply, fault.code), clientError(reply) && (reply.Error == nil || hasCode(reply, mcp.CodeHeaderMismatch)):
		case reply.Error != nil:
			// A bare 4xx passes, so an error with a less fitting code cannot fail, on either transport.
			p.warn(reply, want, reply.String())
		case exited(client):
			p.warn(reply, want, "the server exited")
		case !p.overHTTP() && reply.Raw == nil:
			p.warn(reply, want, "no response")
		default:
			p.broken(reply, want, reply.String())
		}
	}
}

// batch sends two requests around a notification, and counts their results.
func (p *probe) batch() (*mcp.Reply, int) {
	client := p.own()
	first, second := p.ordinary(client), p.ordinary(client)
	batch := harness.Must(client.Batch(first, cancellation(client), second))
	batch.ID, batch.Header = second.ID, second.Header
	grace := briefly
	if p.revision == mcp.Rev20250326 {
		grace = patiently
	}
	reply := p.try(client, batch, grace)
	count := func(reply *mcp.Reply) (answered int) {
		for _, id := range []jsontext.Value{first.ID, second.ID} {
			if slices.ContainsFunc(reply.Messages, func(m mcp.Message) bool { return m.Answers(id) && m.Error == nil }) {
				answered++
			}
		}
		return answered
	}
	if !p.overHTTP() && count(reply) == 1 {
		absorb(reply, harness.Must(client.Process.Exchange(p.ctx, "", grace, func(more *mcp.Reply) bool { return count(more) > 0 })))
	}
	return reply, count(reply)
}
