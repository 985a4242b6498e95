package protocol

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
)

const (
	// shortLived is the life of a GET stream below which its clients do little but reconnect.
	shortLived = 250 * time.Millisecond
	// leastRetry is the shortest pause, in milliseconds, that makes reconnecting a way of polling.
	leastRetry = 500
)

func getStreams(s *suite) {
	if !s.servesHTTP() {
		return
	}
	s.each("compat.http.get-blocks", "answers requests while a GET stream is open", func(p *probe) {
		held := p.listening()
		if held.blocked && served(held.control) {
			p.broken(held.control, "an answer while the stream is open",
				fmt.Sprintf("none in %s, and one after the stream was closed", held.patience().Round(time.Second)))
		}
		if reply, err := p.waitUntil(time.Now(), held.streams[0].Opened); err == nil && !isEventStream(reply) {
			harness.Skipf("the server offers no GET stream")
		}
		if !served(held.control) {
			harness.Inconclusive("a plain %s got %s", p.ordinaryMethod(), held.control)
		}
	})
	s.late("compat.http.get-stream", "opens a GET stream at once, and keeps it open", usableGET)
}

func usableGET(p *probe) {
	held := p.listening()
	if held.blocked {
		harness.Skipf("the stream was closed, since it kept requests from being answered")
	}
	client, stream := held.client, held.streams[0]
	if held.hesitant {
		// An event may have brought the headers since. In a new session, none is likely to come.
		client = p.own()
		stream = p.startGET(client)
	}
	reply, err := p.waitUntil(stream.started.Add(held.patience()), stream.Opened)
	if errors.Is(err, errPending) {
		p.controlled(client)
		reply, err = p.waitUntil(time.Now().Add(briefly), stream.Opened)
	}
	switch {
	case errors.Is(err, errPending), errors.Is(err, wire.ErrTimeout):
		harness.Broken("the status and headers of GET at once",
			fmt.Sprintf("none in %s, while POST is answered", held.patience().Round(time.Second)))
	case err != nil:
		harness.Inconclusive("GET ended with: %v", err)
	}
	if !isEventStream(reply) {
		harness.Skipf("the server offers no GET stream")
	}
	if _, err := p.waitUntil(stream.started.Add(held.latency+shortLived), stream.Wait); errors.Is(err, errPending) {
		return
	}
	// It may have made way for the second stream, so it is tried alone.
	p.requireLasting(held)
}

func (p *probe) requireLasting(held *listening) {
	stream := p.startGET(p.own())
	if _, err := p.waitUntil(stream.started.Add(held.patience()), stream.Opened); err != nil {
		harness.Inconclusive("another GET ended with: %v", err)
	}
	reply, _ := p.waitFor(shortLived, stream)
	log := p.traffic().where(func(e *mcp.Event) bool { return onGET(e) && e.Record == reply.Record })
	polls := func(e *mcp.Event) bool {
		pause, _ := strconv.Atoi(e.Retry)
		return pause >= leastRetry
	}
	if log.first(closedByServer) != nil && log.first(polls) == nil {
		p.broken(reply, "a stream that stays open, a retry time of 500 ms or more, or 405", "a stream that ends at once")
	}
}

func onGET(e *mcp.Event) bool { return e.Stream.HasEvents() && e.Stream.HTTPMethod == http.MethodGet }

func closedByServer(e *mcp.Event) bool { return e.Kind == mcp.KindClosed && e.From == mcp.FromServer }
