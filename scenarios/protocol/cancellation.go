package protocol

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

const cancelMethod = "notifications/cancelled"

func cancelling(s *suite) {
	s.each("mcp.cancel.survives", "goes on serving when a cancellation crosses the response", byNotification(cancelRace))
	s.each("mcp.cancel.invalid", "ignores a cancellation that makes no sense", byNotification(invalidCancellations))
	s.late("mcp.cancel.survives", "goes on serving when a running call is cancelled", byNotification(survivesCancellation))
	s.late("mcp.cancel.honoured", "does not respond to a cancelled call", cancellationHonoured)
	if s.servesHTTP() {
		s.late("mcp.cancel.disconnect", "goes on serving when a client hangs up on a call", survivesHangingUp)
	} else {
		s.late("mcp.cancel.silence", "sends nothing more for a cancelled call", cancellationHonoured)
	}
	s.watch("mcp.cancel.own", "cancels only what is its own", ownCancellations, holdStreams)
}

// byNotification leaves out HTTP since 2026-07-28, where a client cancels by hanging up.
func byNotification(body func(*probe)) func(*probe) {
	return func(p *probe) {
		if p.revision.Modern() && p.overHTTP() {
			noVerdict()
		}
		body(p)
	}
}

// expendable returns a connection that may be ruined: a new session, or the shared process, which is started again.
func (p *probe) expendable() *mcp.Client {
	if p.overHTTP() {
		return p.controlled(memo(p, "expendable", p.another))
	}
	return p.shared()
}

// requireServing judges the ordinary request that followed a cancellation. It calls failing before it objects.
func (p *probe) requireServing(client *mcp.Client, control *pending, after string, failing func()) {
	want := "an answer to the next request, after " + after
	reply, err := p.finished(control)
	if err == nil && served(reply) {
		return
	}
	unavailable(reply)
	failing()
	if client.Process != nil {
		client.Close(p.ctx)
	}
	if errors.Is(err, wire.ErrTimeout) {
		// Silence does not prove that the cancellation is the cause.
		p.warn(reply, want, "none in time")
		return
	}
	p.broken(reply, want, describeEnd(reply, err))
}

// cancelFailure is set once a revision's first cancellations have stopped the server. Further ones would say the same.
func (p *probe) cancelFailure() *bool {
	return memo(p, "cancel failure", func() *bool { return new(bool) })
}

func (p *probe) skipAfterCancelFailure() {
	if *p.cancelFailure() {
		harness.Untested("", "the server does not survive a cancellation; see mcp.cancel.survives")
	}
}

func cancelRace(p *probe) {
	p.listening()
	c, callable := p.firstCall(func(c call) bool { return c.tool.Annotations.ReadOnlyHint && c.took < slowEnough && !bulky(c.reply) })
	client := p.expendable()
	request := func() *mcp.Request {
		if callable {
			return cancellable(p.toolRequest(client, c.tool, c.arguments))
		}
		return cancellable(p.ordinary(client))
	}
	// Whatever these meet, the control tells whether the server lives.
	crossed := p.start(client, request())
	_ = crossed.Cancel(p.ctx)
	done := p.start(client, request())
	_, _ = p.waitFor(p.listening().patience(), done)
	_ = done.Cancel(p.ctx)
	failed := p.cancelFailure()
	p.requireServing(client, p.start(client, p.ordinary(client)), "the cancellation of one that had just begun or ended", func() { *failed = true })
	if !*failed {
		p.startSlowCalls()
	}
}

// startSlowCalls starts what the late scenarios judge. A server that dies of it at once is reported now,
// before other scenarios meet the closed port.
func (p *probe) startSlowCalls() {
	run := p.slowCalls()
	if run == nil || run.failed || !p.overHTTP() {
		return
	}
	if _, err := p.waitFor(briefly, run.control); !errors.Is(err, errPending) {
		p.requireServing(run.client, run.control, "a running call of "+run.tool.Name+" was cancelled", func() { run.failed = true })
	}
}

func invalidCancellations(p *probe) {
	p.skipAfterCancelFailure()
	client := p.expendable()
	for _, params := range []mcp.Object{{"requestId": "mcpconform-never-sent"}, {"requestId": mcp.Object{}}, {"reason": 1}, nil} {
		notification := client.Notification(cancelMethod, params)
		notification.Probe = true
		_, _ = client.Send(p.ctx, notification) // It may be refused, and the control tells whether the server lives.
	}
	p.requireServing(client, p.start(client, p.ordinary(client)), "cancellations with an unknown, a malformed and no requestId", func() {})
}

// requireSurvival asks once more when the cancelled work would have ended, since some servers die only then.
func (p *probe) requireSurvival(run *slowCalls, after string) {
	failing := func() { run.failed = true }
	if _, err := p.finished(run.last); errors.Is(err, wire.ErrTimeout) && (run.named || run.took > time.Second) {
		harness.Untested("name a quicker one with --slow-tool, or raise --timeout", "three calls of %s did not end in time", run.tool.Name)
	}
	if p.requireServing(run.client, run.control, after, failing); !run.failed {
		p.silenceUntil(p.endOf(run.last).Add(underWay))
		again := p.start(run.client, p.ordinary(run.client))
		if reply, _ := p.finished(again); reply.Status == http.StatusNotFound && run.client.SessionID != "" {
			harness.Inconclusive("the session outlived the cancellation but has ended since, perhaps to make room for others")
		}
		p.requireServing(run.client, again, after, failing)
	}
}

// endOf returns when a call that is over got its response, or else the present.
func (p *probe) endOf(call *pending) time.Time {
	if response := p.about(call).first(isResponse); response != nil {
		return response.Time
	}
	return time.Now()
}

func survivesCancellation(p *probe) {
	p.skipAfterCancelFailure()
	run := p.needSlowCalls()
	p.requireSurvival(run, "a running call of "+run.tool.Name+" was cancelled")
	p.needCancelledInTime(run)
}

// needCancelledInTime ends the scenario if the call that was to be cancelled had its response by then.
func (p *probe) needCancelledInTime(run *slowCalls) {
	if response := p.about(run.cancelled).first(isResponse); response != nil && response.Time.Before(run.cancellingAt) {
		harness.Untested(nameASlowTool, "%s had ended when it was cancelled", run.tool.Name)
	}
}

func survivesHangingUp(p *probe) {
	run := p.needSlowCalls()
	p.requireSurvival(run, "hanging up on a call of "+run.tool.Name)
	if reply, err := p.finished(run.bystander); reply.Raw == nil && !errors.Is(err, wire.ErrTimeout) {
		p.broken(reply, "a response to the call beside the one that was cancelled", describeEnd(reply, err))
	}
	p.needCancelledInTime(run)
}

// outlasted returns when the bystander was answered. It ends the scenario unless that was well after the cancellation.
func (p *probe) outlasted(run *slowCalls) time.Time {
	reply, err := p.finished(run.bystander)
	if err != nil || !served(reply) {
		harness.Untested(nameASlowTool, "the control, a call of %s that was not cancelled, got %s", run.tool.Name, describeEnd(reply, err))
	}
	ended := p.endOf(run.bystander)
	if ended.Sub(run.cancelledAt) < slowEnough/2 {
		harness.Untested(nameASlowTool, "%s had all but ended when it was cancelled", run.tool.Name)
	}
	reply.Record.Cite(p.ctx)
	wire.MarkControl(p.ctx)
	return ended
}

func cancellationHonoured(p *probe) {
	p.skipAfterCancelFailure()
	run := p.needSlowCalls()
	if p.overHTTP() && run.client.SessionID == "" {
		harness.Skipf("without a session, a notification cannot name a request")
	}
	_, _ = p.waitUntil(p.outlasted(run).Add(briefly), run.cancelled.Wait)
	p.needCancelledInTime(run)
	log := p.about(run.cancelled)
	want := "no response to the cancelled call of " + run.tool.Name
	switch response := log.first(isResponse); {
	case response == nil:
	case p.overHTTP() && !response.Stream.HasEvents():
		harness.Skipf("the server answers %s with JSON, and such an answer cannot be left out", run.tool.Name)
	case stoppedEarly(response):
		p.brokenAt(response, want, string(response.Raw))
	case p.overHTTP() && log[0].Time.After(run.cancellingAt):
		harness.Untested("", "the cancellation may have overtaken the call of %s", run.tool.Name)
	case run.named:
		p.brokenAt(response, want, string(response.Raw))
	default:
		harness.Untested("if it can be cancelled, name it with --slow-tool", "%s ran to its end, as a call may that cannot be cancelled", run.tool.Name)
	}
	if !p.revision.Modern() {
		return
	}
	// What was under way when the server read the cancellation has arrived by the time that the next request is answered.
	_, _ = p.finished(run.control)
	read := p.endOf(run.control).Add(underWay)
	if late := log.first(func(e *mcp.Event) bool { return e.Time.After(read) }); late != nil {
		p.brokenAt(late, "nothing more for the cancelled call of "+run.tool.Name, string(late.Raw))
	}
}

// stoppedEarly reports whether a call failed where the same call beside it did not. So the server did cancel it.
func stoppedEarly(response *mcp.Event) bool {
	return response.Error != nil || shape.Member(response.Result, "isError").Kind() == 't'
}

func ownCancellations(p *probe, log traffic) int {
	want := "the id of a request that the server sent"
	if p.revision.Modern() {
		want = "the id of a subscriptions/listen"
	}
	own := map[scoped]bool{}
	for _, event := range log {
		if (p.revision.Modern() && isSubscription(event)) || (!p.revision.Modern() && event.From == mcp.FromServer && event.IsRequest()) {
			own[scoped{event.Connection, typed(event.ID)}] = true
		}
	}
	cancellations := log.ordinary().fromServer(cancelMethod).where(func(e *mcp.Event) bool { return e.Param("requestId") != nil })
	for _, event := range cancellations {
		if !own[scoped{event.Connection, typed(event.Param("requestId"))}] {
			p.brokenAt(event, want, fmt.Sprintf("%s for the id %s", cancelMethod, event.Param("requestId")))
		}
	}
	return len(cancellations)
}
