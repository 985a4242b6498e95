package clientcheck

import (
	"context"
	"net/http"
	"sync"
	"time"

	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

const (
	stallTool, laterTool = "stall", "later"
	lateText, laterText  = "The late response.", "The later call."
	// clientLimit is when the client is to give up, and signalTime how long the server then waits to hear of it.
	clientLimit, signalTime = 500 * time.Millisecond, 2 * time.Second
)

// The steps of a stalling situation.
const (
	stallStep = iota + 1
	laterStep
)

var (
	userCancels = stalling("cancelled-call", "holds back a response until the user has cancelled, and sends it during the next call",
		contract.Cancel(clientLimit, stallTool, nil), false)
	userCancelsOnStdio = stalling("cancelled-on-stdio", "is a stdio server that does the same as in `cancelled-call`",
		contract.Cancel(clientLimit, stallTool, nil), true)
	callTimesOut = stalling("stalled-call", "holds back a response for ten times the client's time limit",
		contract.CallWithin(clientLimit, stallTool, nil), false)
)

func stalling(name, summary string, giveUp contract.Step, stdio bool) *Situation {
	return &Situation{
		Name: name, Summary: summary, Stdio: stdio, EachEra: true, TestServer: stallingTools,
		Steps: []contract.Step{contract.Wait(0), giveUp, contract.Call(laterTool, nil)},
	}
}

// stalledCall is one that is answered late, whether or not it was cancelled.
type stalledCall struct {
	cancelled <-chan struct{}
	respond   func()
}

// stallingTools keep the later call open until the first is cancelled, since a client that exits also closes its streams.
func stallingTools(config *testserver.Config) {
	stalled := make(chan stalledCall, 1)
	stall := func(c *testserver.Call) (testserver.Object, error) {
		c.Stream.Hold()
		c.Stream.Open()
		respond := sync.OnceFunc(func() {
			result := testserver.Textf(lateText)
			if c.Modern() {
				result["resultType"] = "complete"
			}
			c.Cancel()
			c.Session.Send(c.Stream, testserver.Object{"jsonrpc": "2.0", "id": c.ID, "result": result})
			c.Stream.End()
		})
		select {
		case stalled <- stalledCall{c.Context().Done(), respond}:
		default:
		}
		if c.Sleep(patience) == nil {
			respond()
		}
		return nil, context.Canceled
	}
	later := func(c *testserver.Call) (testserver.Object, error) {
		select {
		case earlier := <-stalled:
			select {
			case <-earlier.cancelled:
			case <-time.After(signalTime):
			}
			earlier.respond()
		default:
		}
		return testserver.Textf(laterText), c.Sleep(moment / 2)
	}
	config.Tools = append(config.Tools, plainTool(stallTool, stall), plainTool(laterTool, later))
}

// cancellationOf is the notification that cancels a request, or nil.
func (h *history) cancellationOf(request *message) *message {
	return h.log.sent("notifications/cancelled").first(func(m *message) bool { return m.cancels(request) })
}

func (m *message) cancels(request *message) bool {
	return string(m.Param("requestId")) == string(request.ID) && m.exchange.session() == request.exchange.session()
}

// expectSignal judges how the client told the server that it had given up the stalled call. It leaves a
// notification with the wrong id to client.cancel.target.
func (j *judge) expectSignal() {
	stall, later := j.callOf(stallTool), j.callOf(laterTool)
	if stall == nil || !j.stepFailed(stallStep) {
		return
	}
	e := stall.exchange
	waited := j.Whole && later != nil && later.response != nil
	closing := e.revision.Modern() && !e.stdio()
	const want = "notifications/cancelled with the request's id"
	switch notice := j.cancellationOf(stall); {
	case closing && waited && (stall.response == nil || stall.response.place > later.place):
		// The server responds to a stream that is still open only when it has waited for signalTime.
		closed := e.HungUp && (stall.response == nil || stall.response.at.Sub(later.at) < signalTime)
		j.expect(closed, "the call's stream closed", "a stream that stayed open", e)
	case closing:
	case notice != nil:
		j.pass(e, notice.exchange)
	case !waited, len(j.log.sent("notifications/cancelled")) > 0:
	case e.revision.Modern():
		j.broken(want, "none", e)
	default:
		j.warn(want, "none", e)
	}
}

// keepsQuiet is a client that gives up a request without a word, and leaves its stream open.
var keepsQuiet = proxy.Join(
	withheld("notifications/cancelled", http.StatusAccepted),
	proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
		if r.Body.Text("params", "name") == stallTool {
			r.Request = r.WithContext(context.WithoutCancel(r.Context()))
		}
	}),
)
