package protocol

import (
	"fmt"
	"net/http"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

func resuming(s *suite) {
	if !s.servesHTTP() {
		return
	}
	s.each("mcp.sse.no-resume", "ignores Last-Event-ID", func(p *probe) {
		client := p.shared()
		if p.speaksLegacy() {
			harness.Skipf("the server also speaks a revision in which streams are resumed")
		}
		reply := p.withHeader(client, lastEventHeader, "mcpconform-1")
		p.require(served(reply), "a result, as without the header", reply)
	})
	s.each("mcp.sse.resume", "replays what followed an event", replays)
	s.late("mcp.sse.resume-own", "replays nothing of another stream or session", replaysOwn)
	s.late("mcp.cancel.not-by-disconnect", "finishes a call whose connection was lost", outlivesConnection)
}

const lastEventHeader = "Last-Event-ID"

// resumption is two requests of one session, and the GETs that ask for what followed the first event of the first.
type resumption struct {
	first, second *pending
	// from is that event. own asks in the same session, and stranger, if there are sessions, in another.
	from          *mcp.Event
	own, stranger *pending
	// namesake is the answer to a ping that the other session sent under the id of first.
	namesake *mcp.Reply
}

func (p *probe) resume(client *mcp.Client, lastEventID string) *pending {
	request := setHeader(client.Bodiless(http.MethodGet), "Accept", mcp.MediaStream)
	// What is replayed comes twice, so the rules that count messages must leave it out.
	request.Probe = true
	return p.start(client, setHeader(request, lastEventHeader, lastEventID))
}

// resumption ends the scenario if the server's events have no ids.
func (p *probe) resumption() *resumption {
	run := memo(p, "resumption", func() *resumption {
		if p.listening(); p.traffic().first(hasEventID) == nil {
			return &resumption{}
		}
		client, run := p.another(), &resumption{}
		for _, call := range []**pending{&run.first, &run.second} {
			*call = p.start(client, cancellable(p.ordinary(client)))
			if reply, err := p.finished(*call); err != nil || !served(reply) {
				harness.Inconclusive("the control, a plain %s, got %s", p.ordinaryMethod(), describeEnd(reply, err))
			}
		}
		if run.from = p.about(run.first).first(hasEventID); run.from == nil {
			return run
		}
		if client.SessionID != "" {
			other := p.otherClient()
			ping := other.Request("ping", nil)
			ping.ID = run.first.Sent().ID
			run.namesake = harness.Must(other.Send(p.ctx, ping))
		}
		run.own = p.resume(client, run.from.EventID)
		if client.SessionID != "" {
			// A server may hand the stream to whoever asked last, so its owner comes first.
			_, _ = p.waitUntil(p.soonAfter(run.own), run.own.Opened)
			run.stranger = p.resume(p.otherClient(), run.from.EventID)
		}
		return run
	})
	if run.from == nil {
		harness.Skipf("the streams that answer requests have no event ids")
	}
	return run
}

// replayed returns the response to a request among what a GET has brought by the deadline.
func (p *probe) replayed(get, request *pending, deadline time.Time) (reply *mcp.Reply, response *mcp.Message) {
	p.holdsBy(deadline, func() bool {
		over := !p.running(get)
		reply, _ = p.waitFor(0, get)
		for _, message := range reply.Messages {
			if message.Answers(request.Sent().ID) {
				response = &message
			}
		}
		return over || response != nil
	})
	return reply, response
}

func (p *probe) soonAfter(call *pending) time.Time {
	return call.started.Add(briefly + 2*p.listening().latency)
}

func replays(p *probe) {
	run := p.resumption()
	if run.from.IsResponse() {
		harness.Skipf("no event with an id comes before a response, so there is nothing to replay")
	}
	if reply, response := p.replayed(run.own, run.first, p.soonAfter(run.own)); response == nil {
		harness.Skipf("the server did not replay a finished stream (GET got %d)", reply.Status)
	}
}

func replaysOwn(p *probe) {
	const want = "only the events of the stream that is resumed"
	run := p.resumption()
	reply, response := p.replayed(run.own, run.second, p.soonAfter(run.own))
	if response != nil {
		p.broken(reply, want, fmt.Sprintf("the response to %s, which had its own stream", response.ID))
	}
	if run.stranger != nil {
		own, _ := p.finished(run.first)
		theirs := typed(run.namesake.Result)
		for _, message := range reply.Messages {
			if message.Answers(own.ID) && message.Result != nil && typed(message.Result) == theirs && typed(own.Result) != theirs {
				p.broken(reply, want, "the response that another session got to its own request with the same id")
			}
		}
		// The text does not forbid this, and the event id may be as hard to guess as that of the session.
		if leak, response := p.replayed(run.stranger, run.first, p.soonAfter(run.stranger)); response != nil {
			p.warn(leak, "nothing for another session that names the event", "the response to "+run.first.Sent().Method)
			return
		}
	}
	if !isEventStream(reply) {
		harness.Skipf("the server resumes no stream (GET got %d)", reply.Status)
	}
}

func outlivesConnection(p *probe) {
	p.resumption()
	run := p.needSlowCalls()
	if run.dropped == nil {
		harness.Skipf("the stream of %s had no event id to resume from while it ran", run.tool.Name)
	}
	p.silenceUntil(p.outlasted(run).Add(underWay))
	get := oncePerEra(p, "resumed call", func() *pending { return p.resume(run.client, run.lastEventID) })
	era := &probe{suite: p.suite, ctx: p.ctx, revision: run.revision}
	finished := era.resumption()
	_, control := p.replayed(finished.own, finished.first, p.soonAfter(finished.own))
	deadline := p.soonAfter(get)
	if control != nil {
		deadline = get.started.Add(p.listening().patience())
	}
	want := "the result of " + run.tool.Name + " on the resumed stream"
	switch reply, response := p.replayed(get, run.dropped, deadline); {
	case response != nil && response.Error != nil:
		p.broken(reply, want, response.Error.Error())
	case response != nil:
	case control != nil && isEventStream(reply):
		p.broken(reply, want, "none, though the server replays other responses")
	default:
		harness.Untested("", "the server replayed no response (GET got %d), so the end of the call cannot be seen", reply.Status)
	}
}
