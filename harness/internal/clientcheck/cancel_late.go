package clientcheck

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.cancel.late",
	Situations: []*Situation{userCancels, userCancelsOnStdio},
	Judge:      lateResponse,
	Untested:   inapplicable("the client closed the stream, so no late response could reach it"),
	Flaws: []Flaw{{
		Name: "takes-late-response", Summary: "takes the response to a cancelled call for that of the next",
		Wrap: proxy.Messages(func(_ *proxy.Request, message proxy.Body) []proxy.Body {
			return []proxy.Body{bytes.ReplaceAll(message, []byte(laterText), []byte(lateText))}
		}),
		In: []*Situation{userCancelsOnStdio},
	}},
})

func lateResponse(j *judge) {
	const want = "the next call's own result"
	stall, later := j.callOf(stallTool), j.callOf(laterTool)
	if stall == nil || later == nil || stall.response == nil || stall.response.place < later.place || !j.stepFailed(stallStep) {
		return
	}
	switch outcome, reported := j.Report.Outcome(laterStep); {
	case reported:
		got := cmp.Or(outcome.Message, string(outcome.Error), strings.Join(outcome.Values, " "))
		j.expect(slices.Contains(outcome.Values, laterText), want, got, stall.exchange, later.exchange)
	case j.Whole:
		j.broken(want, "a client that "+j.Outcome, stall.exchange, later.exchange)
	}
}
