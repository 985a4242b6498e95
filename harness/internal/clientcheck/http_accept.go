package clientcheck

import (
	"cmp"
	"mime"
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID: "client.http.accept", HTTP: true,
	Situations: []*Situation{Plain},
	Completes:  []*Situation{eventStreams},
	Judge:      accept,
	Sandbox:    &Hint{Text: "Switch `sse-answers` on, and see that the client still works.", Quirks: []*Quirk{sseAnswers}},
	Flaws: []Flaw{
		{
			Name: "accepts-json-only", Summary: "leaves event streams out of Accept",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) { r.Header.Set("Accept", mcp.MediaJSON) }),
		},
		{
			Name: "notifies-without-accept", Summary: "sends its notifications without Accept",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if !r.Body.Has("id") {
					r.Header.Del("Accept")
				}
			}),
			In: []*Situation{Plain}, Revisions: legacyRevisions,
		},
		{
			Name: "reads-json-only", Summary: "reads every answer as JSON",
			Wrap: proxy.After(proxy.MCPPath, func(_ *proxy.Request, answer *proxy.Response) { answer.Header.Set("Content-Type", mcp.MediaJSON) }),
			In:   []*Situation{eventStreams}, Unseen: givesUp,
		},
	},
})

var sseAnswers = &Quirk{
	Name: "sse-answers", Summary: "answers in event streams, after a comment and an empty event",
	Wrap: proxy.Streamed(), Layer: streamLayer,
}

var eventStreams = &Situation{
	Name: "event-streams", Summary: sseAnswers.Summary,
	Script: sseAnswers.Wrap, EachEra: true,
}

func accept(j *judge) {
	const want = "an Accept header with " + mcp.MediaJSON + " and " + mcp.MediaStream
	for _, e := range j.all(rpc).where(overHTTP) {
		if e.Method != http.MethodPost || e.RPC == "" && e.ID == nil {
			continue
		}
		header, listed := e.accepted()
		both := slices.Contains(listed, mcp.MediaJSON) && slices.Contains(listed, mcp.MediaStream)
		if !both && slices.Contains(listed, "*/*") {
			j.warn(want, header, e)
		} else {
			j.expect(both, want, cmp.Or(header, e.label()+" without the header"), e)
		}
	}
	if stuck := j.stuckAtStream(); stuck != nil && !j.Whole {
		j.doubt("the client has not gone on since "+stuck.RPC+" was answered in an event stream, which it may be unable to read", stuck)
	}
}

// stuckAtStream is the latest handshake that was answered in a stream, if only handshakes have followed it.
func (h *history) stuckAtStream() *exchange {
	streamed := h.all(rpc).last(func(e *exchange) bool { return isHandshake(e) && len(e.Events) > 0 })
	if streamed == nil || h.all(rpc).after(streamed).first(func(e *exchange) bool { return e.RPC != "" && !isHandshake(e) }) != nil {
		return nil
	}
	return streamed
}

// accepted returns the Accept header, and the media types in it.
func (e *exchange) accepted() (header string, listed []string) {
	header = strings.Join(e.RequestHeader.Values("Accept"), ", ")
	for part := range strings.SplitSeq(header, ",") {
		mediaType, _, _ := mime.ParseMediaType(part)
		listed = append(listed, mediaType)
	}
	return header, listed
}
