package protocol

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

// twinCalls are two clients' overlapping calls of the slow tool, with the same id and, if possible, different arguments.
type twinCalls struct {
	slowTool
	revision  mcp.Revision
	clients   [2]*mcp.Client
	arguments [2]mcp.Object
	varied    bool
	calls     [2]*pending
	rounds    int
}

// twinCalls starts the calls, but waits for neither. It returns nil if no tool is slow.
func (p *probe) twinCalls() *twinCalls {
	return oncePerEra(p, "twin calls", func() *twinCalls {
		tool, found := p.slowTool()
		if !found {
			return nil
		}
		twins := &twinCalls{slowTool: tool, revision: p.revision}
		twins.clients = [2]*mcp.Client{p.door.Shared(p.ctx, p.revision), p.otherClient()}
		twins.arguments[0] = tool.arguments
		twins.arguments[1], twins.varied = otherArguments(tool.call)
		p.startTwins(twins, 0)
		return twins
	})
}

func (p *probe) twinRequest(twins *twinCalls, i int) *mcp.Request {
	era := &probe{suite: p.suite, ctx: p.ctx, revision: twins.revision}
	return withoutToken(era.toolRequest(twins.clients[i], twins.tool, twins.arguments[i]))
}

// startTwins gives the first call a lead.
func (p *probe) startTwins(twins *twinCalls, lead time.Duration) {
	twins.rounds++
	for i, client := range twins.clients {
		p.silenceUntil(time.Now().Add(time.Duration(i) * lead))
		request := p.twinRequest(twins, i)
		request.ID = jsontext.Value(fmt.Sprint(sharedID + twins.rounds))
		twins.calls[i] = p.start(client, request)
	}
}

// awaitTwins gives the second call to end as long again as the first took, and then some.
func (p *probe) awaitTwins(twins *twinCalls) (replies [2]*mcp.Reply) {
	if twins == nil {
		return replies
	}
	p.holdsBy(time.Now().Add(time.Hour), func() bool { return !p.running(twins.calls[0]) || !p.running(twins.calls[1]) })
	first := p.endOf(twins.calls[0])
	if second := p.endOf(twins.calls[1]); second.Before(first) {
		first = second
	}
	deadline := first.Add(2*first.Sub(twins.calls[0].started) + patiently)
	for i, call := range twins.calls {
		replies[i], _ = p.waitUntil(deadline, call.Wait)
	}
	return replies
}

// otherArguments changes the free strings among the arguments of a read-only tool, or else one number.
func otherArguments(c call) (other mcp.Object, varied bool) {
	if !c.tool.Annotations.ReadOnlyHint {
		return c.arguments, false
	}
	other = maps.Clone(c.arguments)
	names := slices.Sorted(maps.Keys(other))
	names = slices.DeleteFunc(names, func(name string) bool {
		property := shape.Member(c.tool.InputSchema, "properties", name)
		limits := []string{"enum", "const", "format", "pattern", "maxLength", "maximum", "exclusiveMaximum", "multipleOf"}
		return slices.ContainsFunc(limits, func(limit string) bool { return shape.Member(property, limit) != nil })
	})
	for _, name := range names {
		if text, isText := other[name].(string); isText {
			other[name], varied = text+"2", true
		}
	}
	for _, name := range names {
		var number float64
		if encoded, _ := json.Marshal(other[name]); varied || json.Unmarshal(encoded, &number) != nil || other[name] == nil {
			continue
		}
		if other[name], varied = number+1, true; shape.Text(c.tool.InputSchema, "properties", name, "type") == "number" {
			other[name] = number + 0.01
		}
	}
	return other, varied
}

// sameOutput leaves out _meta, which may differ from call to call.
func sameOutput(a, b *mcp.Reply) bool {
	same := func(name string) bool {
		return typed(shape.Member(a.Result, name)) == typed(shape.Member(b.Result, name))
	}
	return a != nil && b != nil && served(a) && served(b) && same("content") && same("structuredContent")
}

// isolation is the outcome of the twin calls.
type isolation struct {
	// leaked is a reply with the other client's result, and lost one that has no response.
	leaked, lost *mcp.Reply
}

func isolatedCalls(p *probe) {
	twins := p.twinCalls()
	if twins == nil {
		p.noSlowTool()
	}
	if twins.revision != p.revision {
		harness.Note("tried in %s", twins.revision)
	}
	want := "each client's own result of " + twins.tool.Name
	switch found := oncePerEra(p, "isolation", func() isolation { return p.compareTwins(twins) }); {
	case found.leaked != nil:
		p.broken(found.leaked, want, "the result of the other client, whose call overlapped and had the same id: "+found.leaked.String())
	case found.lost != nil:
		p.warn(found.lost, want, "no response to one of two calls with the same id, though each is answered alone")
	case !twins.varied:
		harness.Note("both calls were answered; %s has no argument by which their results could be told apart", twins.tool.Name)
	}
}

func (p *probe) compareTwins(twins *twinCalls) (found isolation) {
	replies := p.awaitTwins(twins)
	lost := slices.IndexFunc(replies[:], func(reply *mcp.Reply) bool { return reply.Raw == nil })
	// A result like the first one that the tool gave is the second client's own only if the arguments do not matter.
	if lost < 0 && (!twins.varied || (!sameOutput(replies[1], replies[0]) && !sameOutput(replies[1], twins.reply) && !twins.named)) {
		return found
	}
	alone := func(i int) *mcp.Reply { return harness.Must(twins.clients[i].Send(p.ctx, p.twinRequest(twins, i))) }
	second := alone(1)
	firstGotSeconds := sameOutput(replies[0], second) && !sameOutput(twins.reply, second)
	if lost < 0 && sameOutput(replies[1], second) && !firstGotSeconds {
		return found
	}
	first := alone(0)
	if first.Raw == nil || second.Raw == nil {
		harness.Inconclusive("the control, a call of %s by itself, got no response", twins.tool.Name)
	}
	if lost >= 0 {
		found.lost = replies[lost]
	}
	swapped := func(replies [2]*mcp.Reply) *mcp.Reply {
		for i, theirs := range []*mcp.Reply{second, first} {
			if sameOutput(replies[i], theirs) {
				return replies[i]
			}
		}
		return nil
	}
	// A tool whose results vary by themselves proves nothing, so all of it must happen twice.
	suspect := !sameOutput(first, second) && (lost >= 0 || swapped(replies) != nil)
	if suspect && sameOutput(second, alone(1)) && sameOutput(first, alone(0)) {
		// The client that came last gets the result that is ready first, so that must not be its own.
		p.startTwins(twins, slowEnough/2)
		found.leaked = swapped(p.awaitTwins(twins))
	}
	return found
}
