package clientcheck

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID: "client.sse.framing", HTTP: true,
	Situations: []*Situation{bareCR, byteOrderMark},
	Completes:  []*Situation{crlfLines, foldedEvents},
	Judge:      framings,
	Flaws: []Flaw{
		{
			Name: "needs-lf", Summary: "finds the end of an event only at LF LF",
			Wrap: losesEvents("\r\n"), In: []*Situation{crlfLines},
		},
		{
			Name: "needs-space", Summary: "reads a data line only if a space follows the colon",
			Wrap: losesEvents("data:{"), In: []*Situation{foldedEvents},
		},
		{Name: "splits-at-lf", Summary: "does not take a lone CR for the end of a line", Wrap: losesEvents("\r"), In: []*Situation{bareCR}},
		{
			Name: "keeps-bom", Summary: "takes a byte order mark for a part of the first line",
			Wrap: losesEvents(bom), In: []*Situation{byteOrderMark},
		},
	},
})

const bom = "\uFEFF"

var (
	crlfLines = framed("crlf", "ends the lines of an event stream with CRLF", false, func(message string) []string {
		return []string{"event: message\r\ndata: " + message + "\r\n\r\n"}
	})
	foldedEvents = framed("folded-events", "folds data over lines, mixes in comments and unknown fields, and sends events in pieces", true, foldEvent)
	// The comment shows a client that no LF is going to follow the last CR of the event.
	bareCR = framed("bare-cr", "ends the lines of an event stream with CR alone", false, func(message string) []string {
		return []string{"event: message\rdata: " + message + "\r\r: end\r"}
	})
)

var byteOrderMark = &Situation{
	Name: "byte-order-mark", Summary: "begins an event stream with a byte order mark and `ping`, and then sends `ping` again",
	After: streamedCall, Until: mcp.Rev20251125, HTTP: true,
	TestServer: func(c *testserver.Config) { c.NoEventIDs = true },
	Call:       twoPings((*testserver.Call).Send),
	Script: editsEvents(func(_ *proxy.Request, text string) string {
		if strings.Contains(text, strconv.Quote(unusualPing)) {
			return bom + text
		}
		return text
	}),
}

// framed answers the call with a notification and the result, so that a client which takes the whole
// stream for one event is not right by chance. Each piece of a frame is written by itself.
func framed(name, summary string, long bool, frame func(message string) (pieces []string)) *Situation {
	text := "Déjà fait."
	if long {
		text += strings.Repeat(" This line is longer than many a buffer.", 2000)
	}
	return &Situation{
		Name: name, Summary: summary, After: streamedCall, HTTP: true,
		Call: func(*testserver.Call) (testserver.Object, error) { return testserver.Textf("%s", text), nil },
		Script: proxy.After(proxy.MCPPath, func(r *proxy.Request, answer *proxy.Response) {
			if r.RPCMethod() != "tools/call" || !answer.Body.Has("result") {
				return
			}
			pieces := slices.Concat(frame(string(harmlessNotification(r))), frame(string(answer.Body)))
			answer.Header.Set("Content-Type", mcp.MediaStream)
			answer.Body, answer.Events = nil, func(yield func(string) bool) {
				for _, piece := range pieces {
					if hold(r, 5*time.Millisecond); !yield(piece) {
						return
					}
				}
			}
		}),
	}
}

// harmlessNotification is progress if the call has asked for it, and else a log message.
func harmlessNotification(r *proxy.Request) proxy.Body {
	if token := r.Body.Get("params", "_meta", "progressToken"); token != nil {
		return proxy.Encode(testserver.Notification("notifications/progress", testserver.Object{"progressToken": token, "progress": 1}))
	}
	return proxy.Encode(testserver.Notification("notifications/message", logLine("The result follows.")))
}

// foldEvent cuts inside a field's name, inside a character, and between the two last line ends.
func foldEvent(message string) []string {
	head, tail, _ := strings.Cut(message, ",")
	middle := strings.Index(tail, "é") + 1
	return []string{": a comment\nda", "ta:" + head + ",\n: another\nexample: unknown\ndata:" + tail[:middle], tail[middle:] + "\nevent:message\n", "\n"}
}

// framings only warns of the two forms that servers hardly use.
func framings(j *judge) {
	call := j.answeredCall()
	switch {
	case j.Situation == byteOrderMark:
		j.expectBothPings("that follows a byte order mark", j.warn)
	case call == nil:
	case j.Done:
		j.pass(call.exchange)
	case j.Situation == bareCR && j.Whole:
		j.warn("a completed tool call, also if lines end with CR alone", "a client that "+j.Outcome, call.exchange)
	}
}

// losesEvents is a parser that sees nothing in an event with that text.
func losesEvents(marker string) proxy.Wrapper {
	return editsEvents(func(_ *proxy.Request, text string) string {
		if strings.Contains(text, marker) {
			return ""
		}
		return text
	})
}
