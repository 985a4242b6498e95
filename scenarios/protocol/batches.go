package protocol

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

func batches(s *suite) {
	s.late("mcp.rpc.batch", "answers every request of a batch", func(p *probe) {
		var reply *mcp.Reply
		var answered int
		if p.overHTTP() {
			reply, answered = p.batchServed()
		} else {
			p.shared()
			reply, answered = p.batchResults(p.batchUnderWay(), patiently)
		}
		if answered < 2 {
			p.broken(reply, "results for both requests", fmt.Sprintf("results for %d; %s", answered, reply))
		}
	}, startBatch)

	s.each("mcp.rpc.batch-refused", "receives a batch", func(p *probe) {
		_, answered := p.batchServed()
		harness.Note("%d of 2 requests were served", answered)
	})
}

// batch is two requests around a notification.
type batch struct {
	request *mcp.Request
	ids     []jsontext.Value
	// sent is nil over HTTP.
	sent *attempt
}

func (p *probe) newBatch(client *mcp.Client) *batch {
	first, second := p.ordinary(client), p.ordinary(client)
	request := harness.Must(client.Batch(first, cancellation(client), second))
	request.ID, request.Header = second.ID, second.Header
	return &batch{request: request, ids: []jsontext.Value{first.ID, second.ID}}
}

func (b *batch) results(reply *mcp.Reply) (count int) {
	for _, id := range b.ids {
		if slices.ContainsFunc(reply.Messages, func(m mcp.Message) bool { return m.Answers(id) && m.Error == nil }) {
			count++
		}
	}
	return count
}

func startBatch(p *probe) {
	if !p.overHTTP() {
		p.batchUnderWay()
	}
}

// batchUnderWay sends a batch to a process of its own, which most leave unanswered for the whole wait.
func (p *probe) batchUnderWay() *batch {
	return memo(p, "batch", func() *batch {
		client := p.controlled(p.another())
		b := p.newBatch(client)
		b.sent = p.attempt(client, b.request)
		return b
	})
}

// batchServed sends a batch, and counts its results without waiting long.
func (p *probe) batchServed() (*mcp.Reply, int) {
	client := p.scratch()
	b := p.newBatch(client)
	if p.overHTTP() {
		reply := p.send(client, b.request)
		return reply, b.results(reply)
	}
	b.sent = p.attempt(client, b.request)
	return p.batchResults(b, briefly)
}

func (p *probe) batchResults(b *batch, grace time.Duration) (*mcp.Reply, int) {
	reply := p.conclude(b.sent, grace)
	if b.results(reply) == 1 {
		another := func(more *mcp.Reply) bool { return b.results(more) > 0 }
		absorb(reply, harness.Must(b.sent.client.Process.Exchange(p.ctx, "", grace, another)))
	}
	return reply, b.results(reply)
}
