package protocol

import (
	"crypto/rand"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

// A read-only tool serves as the slow one if it took between these two longer than a list did.
const (
	slowEnough = 200 * time.Millisecond
	tooSlow    = 5 * time.Second
)

// bulkySize is the size of an answer above which its call is not repeated unless the user named the tool for a role.
const bulkySize = 1 << 20

func bulky(reply *mcp.Reply) bool {
	size := 0
	for _, message := range reply.Messages {
		size += len(message.Raw)
	}
	return size > bulkySize
}

const nameASlowTool = "name one with --slow-tool NAME='{…}'"

// slowTool is a tool that runs long enough to be cancelled. Of one that the user named, only tool and arguments are known.
type slowTool struct {
	call
	named bool
}

// slowTool prefers a tool that reports progress, and then the quickest.
func (p *probe) slowTool() (slow slowTool, found bool) {
	if tool, arguments, named := p.roleTool(harness.Slow); named {
		return slowTool{call{tool: tool, arguments: arguments}, true}, true
	}
	latency := p.listening().latency
	calls, log := p.calls(), p.traffic()
	reports := false
	for _, c := range calls {
		if own := c.took - latency; !c.tool.Annotations.ReadOnlyHint || !c.succeeded() || bulky(c.reply) || own < slowEnough || own > tooSlow {
			continue
		}
		also := log.during(c.reply).first(isProgress) != nil
		if !found || (also && !reports) || (also == reports && c.took < slow.took) {
			slow, found, reports = slowTool{call: c}, true, also
		}
	}
	return slow, found
}

// slowCalls are overlapping calls of the slow tool on a connection of their own, which a cancellation may ruin.
type slowCalls struct {
	slowTool
	revision mcp.Revision
	client   *mcp.Client
	// cancelled was cancelled between the two times, and bystander left alone. control is the ordinary request that came next.
	cancelled, bystander, control *pending
	cancellingAt, cancelledAt     time.Time
	// last is the call that was sent last, for which a server that works in turn needs longest.
	last *pending
	// dropped lost its connection after the event lastEventID. It is nil where streams have no ids.
	dropped     *pending
	lastEventID string
	// failed is set once a finding has said that the server did not survive.
	failed bool
}

func (r *slowCalls) note(p *probe) {
	if r.revision != p.revision {
		harness.Note("tried in %s", r.revision)
	}
}

// callSlowTool is slowCalls as a source of traffic.
func callSlowTool(p *probe) {
	if run := p.slowCalls(); run != nil {
		_, _ = p.finished(run.bystander)
	}
}

// needSlowCalls ends the scenario if no tool is slow.
func (p *probe) needSlowCalls() *slowCalls {
	run := p.slowCalls()
	if run == nil {
		p.noSlowTool()
	}
	run.note(p)
	return run
}

func (p *probe) noSlowTool() {
	if !p.declares("tools") {
		harness.Undeclared("tools")
	}
	harness.Untested(nameASlowTool, "no read-only tool was seen to take %s", slowEnough)
}

// slowCalls starts the calls and cancels one, but waits for none. It returns nil if no tool is slow.
func (p *probe) slowCalls() *slowCalls {
	return oncePerEra(p, "slow calls", func() *slowCalls {
		tool, found := p.slowTool()
		if !found {
			return nil
		}
		run := &slowCalls{slowTool: tool, revision: p.revision, client: p.controlled(p.another())}
		request := func() *mcp.Request { return p.toolRequest(run.client, tool.tool, tool.arguments) }
		run.cancelled = p.start(run.client, cancellable(request()))
		run.bystander = p.start(run.client, withTokenZero(request()))
		run.last = run.bystander
		begun := time.Now().Add(briefly + p.listening().latency)
		if !tool.named {
			begun = time.Now().Add(tool.took / 4)
		}
		switch {
		case !p.overHTTP():
			// Over HTTP, the calls of mcp.rpc.isolated are those without a token.
			run.last = p.start(run.client, withoutToken(request()))
		case !p.revision.Modern() && p.traffic().first(hasEventID) != nil:
			p.drop(run, p.start(run.client, request()), begun)
		}
		p.holdsBy(begun, func() bool { return len(p.about(run.cancelled).fromServer()) > 0 })
		run.cancellingAt = time.Now()
		_ = run.cancelled.Cancel(p.ctx) // If this took the server down, the control shows it.
		run.cancelledAt = time.Now()
		run.control = p.start(run.client, p.ordinary(run.client))
		return run
	})
}

// drop hangs up on a call as soon as its stream could be resumed.
func (p *probe) drop(run *slowCalls, call *pending, deadline time.Time) {
	if !p.holdsBy(deadline, func() bool { return p.about(call).first(hasEventID) != nil }) {
		return
	}
	call.Close()
	if log := p.about(call); log.first(isResponse) == nil {
		ids := log.where(hasEventID)
		run.dropped, run.lastEventID = call, ids[len(ids)-1].EventID
	}
}

// cancellable gives a request an id that no other client has, since a server without sessions might cancel theirs.
func cancellable(request *mcp.Request) *mcp.Request {
	request.ID = jsontext.Value(`"mcpconform-` + rand.Text() + `"`)
	return request
}
