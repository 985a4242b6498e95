package protocol

import (
	"net/http"
	"slices"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
)

// listening is the shared connection with the streams that it holds open for the rest of the run:
// GET streams before 2026-07-28, subscriptions since. On stdio the older revisions need none.
type listening struct {
	client *mcp.Client
	// latency is how long an ordinary request took before any stream was open.
	latency time.Duration
	// control answers the ordinary request that followed the opening. Of a result, only toolNames is kept.
	control   *mcp.Reply
	toolNames string
	// blocked means that requests got no answer until the streams were closed again.
	blocked bool
	streams []*pending
	// hesitant means that the first GET still had no headers when a later request had been answered.
	hesitant bool
	// subscribed describes the streams since 2026-07-28.
	subscribed []subscription
}

// patience is how long an ordinary request may take before it counts as unanswered.
func (l *listening) patience() time.Duration { return patiently + 4*l.latency }

// holdStreams is listening as a source of traffic.
func holdStreams(p *probe) { p.listening() }

func (p *probe) listening() *listening {
	held := memo(p, "listening", func() *listening { return &listening{} })
	// A stdio server that was started again knows nothing of earlier subscriptions.
	if client := p.door.Shared(p.ctx, p.revision); held.client != client && !held.blocked {
		*held = p.openStreams(client)
	}
	return held
}

func (p *probe) openStreams(client *mcp.Client) listening {
	started := time.Now()
	control := p.send(client, p.ordinary(client))
	held := listening{client: client, latency: time.Since(started), control: control}
	// A busy machine can stall any one request, so a blockage must show twice.
	for range 2 {
		if !p.open(&held) {
			break
		}
		request := p.start(client, p.ordinary(client))
		held.control, _ = p.waitFor(held.patience(), request)
		if held.blocked = p.running(request); !held.blocked {
			_, err := p.waitUntil(time.Now(), held.streams[0].Opened)
			held.hesitant = err != nil
			break
		}
		for _, stream := range held.streams {
			stream.Close()
		}
		if !p.overHTTP() {
			client.Close(p.ctx) // The door starts another process.
			break
		}
		held.control, _ = p.finished(request)
		if !served(held.control) {
			break
		}
	}
	if held.toolNames = namesIn("tools", held.control); served(held.control) {
		held.control = &mcp.Reply{Message: mcp.Message{Result: []byte("{}")}, Record: held.control.Record}
	}
	return held
}

// open opens the streams, and reports whether any of them may be open.
func (p *probe) open(held *listening) bool {
	held.streams, held.subscribed = nil, nil
	soon := time.Now().Add(briefly + held.latency)
	switch {
	case p.revision.Modern():
		held.subscribed = p.subscribe(held.client)
		for _, s := range held.subscribed {
			held.streams = append(held.streams, s.pending)
			p.holdsBy(soon, func() bool { return !p.running(s.pending) || len(p.about(s.pending).fromServer()) > 0 })
		}
	case p.overHTTP():
		first := p.startGET(held.client)
		held.streams = []*pending{first}
		// Most servers refuse a second stream. Where they take it, it shows whether they broadcast.
		if reply, _ := p.waitUntil(soon, first.Opened); isEventStream(reply) {
			second := p.startGET(held.client)
			held.streams = append(held.streams, second)
			_, _ = p.waitUntil(soon, second.Opened)
		}
	}
	return slices.ContainsFunc(held.streams, p.running)
}

func isEventStream(reply *mcp.Reply) bool {
	return reply.Status == http.StatusOK && reply.MediaType() == mcp.MediaStream
}

// offers reports whether a capability of the server has the flag set, as tools may have listChanged.
func (p *probe) offers(capability, flag string) bool {
	return shape.Member(p.door.Shared(p.ctx, p.revision).Server.Capabilities[capability], flag).Kind() == 't'
}

// declaredTo returns the capabilities that the server named on the connection of an event.
func (p *probe) declaredTo(log traffic, event *mcp.Event) []byte {
	greeting := log.results("initialize").first(func(e *mcp.Event) bool { return e.Connection == event.Connection })
	if greeting != nil {
		return shape.Member(greeting.Result, "capabilities")
	}
	return shape.Member(p.door.Shared(p.ctx, p.revision).Greeting.Result, "capabilities")
}
