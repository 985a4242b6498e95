package clientcheck

import (
	"time"
)

var _ = define(Check{
	ID: "client.sse.retry", HTTP: true,
	Situations: []*Situation{streamPaused},
	Judge: func(j *judge) {
		if call, last, resumed := j.pausedStream(); resumed != nil {
			// Timers may fire a little early.
			waited := resumed.Started.Sub(last.Sent)
			j.expect(waited >= retryTime*9/10, "a pause of "+retryTime.String(), "a GET after "+waited.Round(time.Millisecond).String(), call, resumed)
		}
	},
	Untested: inapplicable("the client did not resume the stream"),
	Flaws:    []Flaw{{Name: "ignores-retry", Summary: "resumes a stream at once", Wrap: rewritesField("retry", "1")}},
})
