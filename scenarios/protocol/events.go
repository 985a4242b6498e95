package protocol

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

// eventStreams are the rules on the streams that answer a POST.
func eventStreams(s *suite) {
	if !s.servesHTTP() {
		return
	}
	s.watch("mcp.sse.response", "delivers the response on the stream of its request", streamsRespond)
	s.watch("mcp.sse.ends", "ends a stream after the response", streamsEnd)
	s.watch("mcp.sse.related", "sends on a request's stream only what belongs to it", streamsRelated, callSlowTool)
	s.watch("mcp.sse.priming", "opens a stream with an event id", streamsPrimed)
	s.watch("mcp.sse.retry", "says when to come back before it closes an unfinished stream", streamsRetry)
	s.watch("mcp.sse.unbuffered", "asks proxies not to buffer its streams", streamsUnbuffered, holdStreams)
	s.watch("mcp.http.response-accepted", "takes the client's response with 202 and no body", responsesAccepted)
	s.watch("mcp.sse.get-no-response", "keeps responses off the GET stream", noResponseOnGET, holdStreams)
	s.watch("mcp.sse.no-broadcast", "sends each message on one stream only", noBroadcast, holdStreams, callChangingTool)
	s.watch("mcp.sse.event-ids", "never repeats an event id", uniqueEventIDs, holdStreams)
}

// eventStream is the events of one HTTP answer, from its headers on.
type eventStream struct {
	traffic
	request *mcp.Event
}

// streams returns the event streams that answered ordinary requests with the HTTP method, in order.
func (t traffic) streams(httpMethod string) (streams []eventStream) {
	place := map[*mcp.Stream]int{}
	for _, event := range t.ordinary() {
		if !event.Stream.HasEvents() || event.Stream.HTTPMethod != httpMethod || event.Stream.Status != http.StatusOK {
			continue
		}
		if event.Kind == mcp.KindOpened {
			place[event.Stream], streams = len(streams), append(streams, eventStream{request: event.Request})
		}
		stream := &streams[place[event.Stream]]
		stream.traffic = append(stream.traffic, event)
	}
	return streams
}

// answering returns the streams that owe a response, and ends the scenario if the server uses none.
func (t traffic) answering() []eventStream {
	cancelled := map[scoped]bool{}
	for _, event := range t {
		if event.From == mcp.FromClient && event.Method == cancelMethod {
			cancelled[scoped{event.Connection, typed(event.Param("requestId"))}] = true
		}
	}
	streams := slices.DeleteFunc(t.streams(http.MethodPost), func(s eventStream) bool {
		return s.request == nil || !s.request.IsRequest() || isSubscription(s.request) || cancelled[scoped{s.request.Connection, typed(s.request.ID)}]
	})
	if len(streams) == 0 {
		harness.Skipf("the server answers requests without event streams")
	}
	return streams
}

// cutShort returns the event with which the server ended the stream before the response, or nil.
func (s eventStream) cutShort() *mcp.Event {
	if s.first(isResponse) != nil {
		return nil
	}
	return s.first(closedByServer)
}

func hasEventID(e *mcp.Event) bool { return e.EventID != "" }

func streamsRespond(p *probe, log traffic) int {
	streams, responses := log.answering(), log.responses()
	for _, stream := range streams {
		closed := stream.cutShort()
		if closed == nil {
			continue
		}
		refused := log.first(func(e *mcp.Event) bool {
			return e.Request == stream.request && e.Kind == mcp.KindOpened && e.Stream.Status != http.StatusOK
		})
		got := "the stream of " + stream.request.Method + " ended without it"
		switch {
		case p.revision < mcp.Rev20251125, stream.first(hasEventID) == nil:
			p.stillServing()
			p.brokenAt(closed, "the response before the stream ends", got)
		case responses[stream.request] == nil && refused != nil:
			p.brokenAt(refused, "the response, on the stream or after resuming it", fmt.Sprintf("%s, and resuming got %d", got, refused.Stream.Status))
		}
	}
	return len(streams)
}

func streamsEnd(p *probe, log traffic) (seen int) {
	isClosed := func(e *mcp.Event) bool { return e.Kind == mcp.KindClosed }
	lingers := func(s eventStream) bool { return s.first(isResponse) != nil && s.first(isClosed) == nil }
	log.answering()
	p.holdsBy(time.Now().Add(2*mcp.Linger), func() bool { return !slices.ContainsFunc(p.traffic().answering(), lingers) })
	for _, stream := range p.traffic().answering() {
		response, closed := stream.first(isResponse), stream.first(isClosed)
		switch {
		case response == nil || closed == nil:
		case closed.From == mcp.FromServer:
			seen++
		case closed.Time.Sub(response.Time) >= mcp.Linger:
			p.requireEnd(stream.request)
			return 1
		}
	}
	return seen
}

// requireEnd repeats a request whose stream seemed to stay open, since a busy machine can delay the end of any one.
func (p *probe) requireEnd(sent *mcp.Event) {
	client := p.another()
	if sent.Method != "initialize" {
		_, _ = p.finished(p.start(client, p.repetition(client, sent)))
	}
	var open *mcp.Event
	p.holdsBy(time.Now().Add(mcp.Linger), func() bool {
		open = nil
		for _, stream := range p.traffic().streams(http.MethodPost) {
			if response := stream.first(isResponse); response != nil && response.Connection == client.Connection() && stream.first(closedByServer) == nil {
				open = response
			}
		}
		return open == nil
	})
	if open != nil {
		p.brokenAt(open, "the end of the stream", fmt.Sprintf("still open %s after the response to %s", mcp.Linger, sent.Method))
	}
}

// repetition builds a request like one that was sent before.
func (p *probe) repetition(client *mcp.Client, sent *mcp.Event) *mcp.Request {
	params := toolschema.Object(sent.Params)
	delete(params, "_meta")
	for _, tool := range p.listed().tools {
		if sent.Method == "tools/call" && tool.Name == shape.Text(sent.Params, "name") {
			return p.toolRequest(client, tool.Tool, toolschema.Object(sent.Param("arguments")))
		}
	}
	return client.Request(sent.Method, params)
}

func streamsRelated(p *probe, log traffic) (seen int) {
	const want = "only messages about the request on its stream"
	owners := map[*mcp.Event]*mcp.Event{}
	for _, report := range log.progress() {
		owners[report.Event] = report.owner
	}
	var doubt *mcp.Event
	for _, stream := range log.answering() {
		for _, event := range stream.fromServer().where(func(e *mcp.Event) bool { return e.Method != "" }) {
			owner, announces := owners[event], p.revision.Modern() && isChangeNotice(event)
			if owner != nil || p.revision.Modern() {
				seen++
			}
			switch foreign := owner != nil && owner != stream.request; {
			case !foreign && !announces:
			// Before 2026-07-28 this is a SHOULD. And a tool may itself have made the change.
			case !p.revision.Modern(), announces && stream.request.Method == "tools/call":
				doubt = event
			default:
				p.brokenAt(event, want, onStreamOf(event))
			}
		}
	}
	if doubt != nil {
		p.warnAt(doubt, want, onStreamOf(doubt))
	}
	return seen
}

func onStreamOf(event *mcp.Event) string {
	return fmt.Sprintf("on that of %s %s: %s", event.Request.Method, event.Request.ID, event.Raw)
}

func streamsPrimed(p *probe, log traffic) int {
	// Until initialize is answered, the server does not know that the client can take an empty event.
	streams := slices.DeleteFunc(log.answering(), func(s eventStream) bool { return s.request.Method == "initialize" })
	if log.ordinary().first(hasEventID) == nil {
		harness.Skipf("the server gives its events no ids, so its streams cannot be resumed")
	}
	for _, stream := range streams {
		opening := stream.first(func(e *mcp.Event) bool { return e.Kind == mcp.KindMessage || hasEventID(e) })
		if opening != nil && opening.Kind == mcp.KindMessage {
			p.brokenAt(opening, "first an event with an id and no data", "the stream of "+stream.request.Method+" begins with a message")
		}
	}
	return len(streams)
}

func streamsRetry(p *probe, log traffic) (seen int) {
	for _, stream := range log.answering() {
		closed := stream.cutShort()
		if closed == nil || stream.first(hasEventID) == nil {
			continue
		}
		if seen++; stream.first(func(e *mcp.Event) bool { return e.Retry != "" }) == nil {
			p.brokenAt(closed, "a retry field before an unfinished stream is closed", "none on the stream of "+stream.request.Method)
		}
	}
	return seen
}

func streamsUnbuffered(p *probe, log traffic) int {
	streams := log.streams(http.MethodPost)
	for _, stream := range streams {
		if opened := stream.traffic[0]; !strings.EqualFold(opened.Stream.Header.Get("X-Accel-Buffering"), "no") {
			p.brokenAt(opened, "X-Accel-Buffering: no", fmt.Sprintf("%q", opened.Stream.Header.Get("X-Accel-Buffering")))
		}
	}
	return len(streams)
}

func responsesAccepted(p *probe, log traffic) (seen int) {
	for _, event := range log.ordinary() {
		if event.Stream == nil || event.Request == nil || !event.Request.IsResponse() || event.Stream.Status >= http.StatusBadRequest {
			continue
		}
		switch seen++; {
		case event.Stream.Status != http.StatusAccepted:
			p.brokenAt(event, "202 without a body", fmt.Sprint(event.Stream.Status))
		case event.Kind == mcp.KindMessage, event.Kind == mcp.KindJunk:
			p.brokenAt(event, "202 without a body", "202 with "+string(event.Raw))
		}
	}
	return seen
}
