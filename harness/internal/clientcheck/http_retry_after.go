package clientcheck

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID: "client.http.retry-after", HTTP: true,
	Situations: []*Situation{busy},
	Judge:      retryAfter,
	Sandbox:    &Hint{Text: "Switch `throttled` on, and call tools, one at a time, until one gets 429.", Quirks: []*Quirk{throttled}, Calls: 5},
	Flaws: []Flaw{
		{
			Name: "impatient", Summary: "repeats a request at once after 429",
			Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				if answer := next(r.Copy()); answer.Status != http.StatusTooManyRequests {
					return answer
				}
				return next(r)
			}),
		},
	},
})

var throttled = &Quirk{
	Name: "throttled", Summary: "answers every fifth request with 429 and `Retry-After: 1`",
	Wrap: proxy.Throttle, Layer: refusalLayer,
}

var busy = &Situation{
	Name: "busy", Summary: "answers the first call with 429 and `Retry-After: 1`",
	Script: busyOnce,
}

func busyOnce(next proxy.Server) proxy.Server {
	var once sync.Once
	return func(r *proxy.Request) *proxy.Response {
		var refusal *proxy.Response
		if errandStepOf(r) == 0 {
			once.Do(func() { refusal = proxy.TooManyRequests() })
		}
		if refusal != nil {
			return refusal
		}
		return next(r)
	}
}

// retryAfter lets a client give up, but not come back early with the same request.
func retryAfter(j *judge) {
	requests := j.all(rpc)
	for _, refused := range requests {
		seconds, err := strconv.Atoi(refused.ResponseHeader.Get("Retry-After"))
		if refused.Status != http.StatusTooManyRequests || err != nil {
			continue
		}
		asked := time.Duration(seconds) * time.Second
		// Timers may fire a little early.
		waited := func(e *exchange) bool { return e.Started.Sub(refused.Answered) >= asked*9/10 }
		later := requests.after(refused)
		resent := later.first(func(e *exchange) bool { return j.resends(e, refused) })
		alike := later.first(func(e *exchange) bool {
			return e.follows(refused) && e.sameCall(refused) && e.session() == refused.session()
		})
		switch {
		case resent != nil:
			got := "the request again after " + resent.Started.Sub(refused.Answered).Round(time.Millisecond).String()
			j.expect(waited(resent), "a pause of "+asked.String(), got, refused, resent)
		case alike != nil && waited(alike):
			j.pass(refused, alike)
		case alike != nil:
			j.doubt("the same call came again too early, but may have been made in parallel with the one that got 429", refused, alike)
		case refused.isRequest():
			j.refrained(refused)
		default:
			j.skip(inconclusive("the 429 met "+refused.label()+", which a client has no reason to repeat"), refused)
		}
	}
}
