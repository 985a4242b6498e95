package protocol

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

// listenStreams returns the GET streams that resume nothing, and ends the scenario if there is none.
func (t traffic) listenStreams() []eventStream {
	streams := slices.DeleteFunc(t.streams(http.MethodGet), func(s eventStream) bool { return s.traffic[0].Stream.LastEventID != "" })
	if len(streams) == 0 {
		harness.Skipf("the server offers no GET stream")
	}
	return streams
}

func noResponseOnGET(p *probe, log traffic) int {
	streams := log.listenStreams()
	var progress *mcp.Event
	for _, stream := range streams {
		if response := stream.first(isResponse); response != nil {
			p.brokenAt(response, "no response on a GET stream that resumes nothing", "the response to the id "+string(response.ID))
		}
		progress = cmp.Or(progress, stream.first(func(e *mcp.Event) bool {
			return isProgress(e) && e.Request != nil && e.Request.Param("task") == nil
		}))
	}
	if progress != nil {
		p.warnAt(progress, "progress on the stream of its request", "on the GET stream: "+string(progress.Raw))
	}
	return len(streams)
}

func noBroadcast(p *probe, log traffic) (seen int) {
	const want = "each message on one stream"
	streams := log.listenStreams()
	for i, stream := range streams {
		listening := stream.traffic[0]
		others := log.ordinary().fromServer().where(func(e *mcp.Event) bool {
			return e.Connection == listening.Connection && e.Stream != listening.Stream && e.Stream.LastEventID == "" && e.Method != ""
		})
		messages := stream.fromServer().where(func(e *mcp.Event) bool { return e.Method != "" })
		copies := 0
		for _, event := range messages {
			if others.first(func(e *mcp.Event) bool { return isCopy(event, e) }) == nil {
				continue
			}
			if copies++; event.IsRequest() {
				p.brokenAt(event, want, "the same request on two: "+string(event.Raw))
			}
		}
		// A server that takes turns among the streams may send equal notifications, but hardly every one twice.
		if copies > 1 && copies == len(messages) {
			p.warnAt(messages[0], want, fmt.Sprintf("all %d notifications of a GET stream on another stream too", copies))
			return copies
		}
		if i > 0 && streams[i-1].traffic[0].Connection == listening.Connection {
			seen += len(messages) + len(streams[i-1].fromServer())
		}
	}
	if seen == 0 {
		harness.Skipf("the server had no two GET streams of one session open while it sent something")
	}
	return seen
}

func isCopy(a, b *mcp.Event) bool {
	return a.Time.Sub(b.Time).Abs() < briefly && bytes.Equal(a.Raw, b.Raw)
}

func uniqueEventIDs(p *probe, log traffic) (seen int) {
	const want = "event ids that never repeat within a session"
	used, sessions := map[int]map[string]bool{}, map[int]bool{}
	for _, event := range log.ordinary() {
		if event.Kind == mcp.KindOpened && event.Request != nil && event.Request.Method == "initialize" {
			used[event.Connection], sessions[event.Connection] = map[string]bool{}, event.Stream.Header.Get(mcp.HeaderSession) != ""
		}
		ids := used[event.Connection]
		if !hasEventID(event) || event.Stream.LastEventID != "" || ids == nil {
			continue
		}
		switch seen++; {
		case !ids[event.EventID]:
			ids[event.EventID] = true
		case sessions[event.Connection]:
			p.brokenAt(event, want, fmt.Sprintf("%q twice", event.EventID))
		default:
			// Without a session, the server may not know that both went to one client.
			p.warnAt(event, want, fmt.Sprintf("%q twice to one client", event.EventID))
			return seen
		}
	}
	if seen == 0 {
		harness.Skipf("the server gives its events no ids")
	}
	return seen
}
