package clientcheck

import (
	"fmt"
	"strconv"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.progress.sent",
	Situations: []*Situation{asksForProgress},
	Judge:      ownProgress,
	Untested:   inapplicable("the client reports no progress, which is optional"),
	Flaws: []Flaw{
		{
			Name: "progress-stands-still", Summary: "reports the same progress twice",
			Wrap: onMethod("notifications/progress", func(r *proxy.Request) { r.Body = r.Body.With(0, "params", "progress") }),
		},
		{
			Name: "invents-progress-token", Summary: "reports progress under a token of its own",
			Wrap: onMethod("notifications/progress", func(r *proxy.Request) { r.Body = r.Body.With("mine", "params", "progressToken") }),
		},
	},
})

// The token is a number, which a client must not turn into a string.
const serverProgressToken = 7

var asksForProgress = &Situation{
	Name: "asks-for-progress", Summary: "sends a request with a progress token, for a feature that the client has declared",
	After: streamedCall,
	Call: func(c *testserver.Call) (testserver.Object, error) {
		methods := inputMethods(c, true)
		if len(methods) == 0 {
			return callDone(c)
		}
		method := methods[len(methods)-1]
		params := inputParams[method].Clone()
		params.Set(serverProgressToken, "_meta", "progressToken")
		responds(c, method, params)
		return doneAfter(moment, c)
	},
}

// ownProgress allows for messages that overtake each other on their way.
func ownProgress(j *judge) {
	request := j.log.received().first(func(m *message) bool { return m.IsRequest() })
	if request == nil {
		return
	}
	var previous *message
	for _, report := range j.log.sent("notifications/progress") {
		token, wanted := string(report.Param("progressToken")), strconv.Itoa(serverProgressToken)
		j.expect(token == wanted, "the progressToken "+wanted, token, report.exchange, request.exchange)
		if answer := request.response; answer != nil && answer.place < report.place && report.exchange.sentAfter(answer.exchange) {
			j.warn("no progress after the response", string(report.Raw), report.exchange, answer.exchange)
		}
		if previous != nil {
			before, now := decode[float64](previous.Param("progress")), decode[float64](report.Param("progress"))
			got := fmt.Sprint(now, " after ", before)
			if now == before {
				j.broken("progress that rises", got, report.exchange, previous.exchange)
			} else if now < before && report.exchange.sentAfter(previous.exchange) {
				j.warn("progress that rises", got, report.exchange, previous.exchange)
			}
		}
		previous = report
	}
}

// sentAfter reports whether a message surely did not overtake an earlier one. A queue keeps their order.
func (e *exchange) sentAfter(earlier *exchange) bool {
	return e.knew(earlier) || e.follows(earlier) && e.sharesConnection(earlier)
}
