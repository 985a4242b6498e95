package protocol

import (
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

func hasInputRequests(d dialog) bool { return needsInput(d.first) && len(inputKeys(d.first)) > 0 }

// stuck reports whether the answers got the call nowhere: it asks the same to the end, or they are refused as invalid.
func (d dialog) stuck() bool {
	if needsInput(d.last) {
		return sameJSON(shape.Member(d.first.Result, "inputRequests"), shape.Member(d.last.Result, "inputRequests"))
	}
	return hasCode(d.last, mcp.CodeInvalidParams, mcp.CodeInvalidRequest)
}

func (d dialog) movedOn() bool { return d.answered() && !d.stuck() }

// firstRound begins the call anew, since a requestState may be good for one use only.
func (p *probe) firstRound(client *mcp.Client, tool invocation) *mcp.Reply {
	reply := p.send(client, p.toolRequest(client, tool.tool, tool.arguments))
	if !needsInput(reply) {
		harness.Inconclusive("%s did not ask this time: %s", tool.tool.Name, reply)
	}
	return reply
}

// movingDialog returns the control for retries that are changed: one whose plain retries did not fail.
func (p *probe) movingDialog() dialog {
	dialogs := p.needDialogs("asked for input", hasInputRequests)
	i := slices.IndexFunc(dialogs, func(d dialog) bool { return toolSucceeded(d.last) })
	if i < 0 {
		harness.Untested(nameFor(harness.Asking), "no call that asked for input ended in success; %s", dialogs[0])
	}
	dialogs[i].last.Record.Cite(p.ctx)
	wire.MarkControl(p.ctx)
	return dialogs[i]
}

// retryWith begins the call anew, and retries it with answers that change makes of the right ones.
func (p *probe) retryWith(d dialog, change func(responses mcp.Object) mcp.Object) *mcp.Reply {
	client := p.capable().Client
	interim := p.firstRound(client, d.invocation)
	request := p.retryOf(client, d.invocation, interim, change(responsesTo(interim.Result, d.responder())))
	request.Probe = true
	return conclusive(request.Method, p.send(client, request))
}

func roundsComplete(p *probe) {
	dialogs := p.needDialogs("asked for input", hasInputRequests)
	for _, d := range dialogs {
		// Made-up values may be turned down, and a refusal by the user too, but hardly both.
		if d.stuck() && (d.named || !d.asks(elicitMethod)) && p.converse(p.capable(), d.invocation, dismissing).stuck() {
			p.broken(d.last, "a retry with the answers to move the call on", d.String())
		}
	}
	i := slices.IndexFunc(dialogs, dialog.movedOn)
	if i < 0 {
		harness.Untested(nameFor(harness.Asking), "the answers did not satisfy the server; %s", dialogs[0])
	}
	// Another stdio process may well have another key for its states.
	if d := dialogs[i]; p.overHTTP() {
		interim := p.firstRound(p.capable().Client, d.invocation)
		client := p.fresh().With(allCapabilities(p.revision), nil)
		reply := p.send(client, p.retryOf(client, d.invocation, interim, responsesTo(interim.Result, d.responder())))
		p.require(!dialog{first: interim, last: reply}.stuck(), "a retry over a new connection to move the call on", reply)
	}
}

func missingAnswers(p *probe) {
	reply := p.retryWith(p.movingDialog(), func(mcp.Object) mcp.Object { return mcp.Object{} })
	p.require(needsInput(reply) || toolSucceeded(reply), "input_required again, for a retry without the answers", reply)
}

func extraAnswers(p *probe) {
	d := p.movingDialog()
	reply := p.retryWith(d, func(responses mcp.Object) mcp.Object {
		return withMember(responses, "mcpconform-not-asked", mcp.Object{"action": "decline"})
	})
	if toolSucceeded(reply) || (needsInput(reply) && !dialog{first: d.first, last: reply}.stuck()) {
		return
	}
	// A tool that writes may refuse to do the same thing twice.
	if again := p.retryWith(d, func(responses mcp.Object) mcp.Object { return responses }); !toolSucceeded(again) && !needsInput(again) {
		harness.Inconclusive("a plain retry now gets %s", again)
	}
	p.broken(reply, "the same outcome with an answer under an unknown key", reply.String())
}

func malformedAnswers(p *probe) {
	reply := p.retryWith(p.movingDialog(), func(responses mcp.Object) mcp.Object {
		for key := range responses {
			responses[key] = 42
		}
		return responses
	})
	p.require(reply.Raw != nil && !toolSucceeded(reply), "an error, or input_required again, for the number 42 as an answer", reply)
}
