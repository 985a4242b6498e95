package protocol

import (
	"maps"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

// shortestGuardedState is the least that a signature or a random handle takes.
const shortestGuardedState = 16

func hasState(d dialog) bool { return needsInput(d.first) && requestStateOf(d.first) != "" }

// presentState retries a call with a state, and reports whether that moved it on.
func (p *probe) presentState(client *mcp.Client, tool invocation, interim *mcp.Reply, state string) (*mcp.Reply, bool) {
	request := p.retryOf(client, tool, interim, responsesTo(interim.Result, tool.responder()))
	request.Params["requestState"], request.Probe = state, true
	reply := p.send(client, request)
	return reply, toolSucceeded(reply) || (needsInput(reply) && !sameSet(inputKeys(interim), inputKeys(reply)))
}

// statefulDialog returns a call that moves on with its true state, as the control.
func (p *probe) statefulDialog() dialog {
	client := p.capable().Client
	for _, d := range p.needDialogs("returned a requestState", hasState) {
		interim := p.firstRound(client, d.invocation)
		if _, moved := p.presentState(client, d.invocation, interim, requestStateOf(interim)); moved {
			wire.MarkControl(p.ctx)
			return d
		}
	}
	harness.Untested(nameFor(harness.Asking), "no call with a requestState moved on")
	return dialog{}
}

// takesAlteredState begins the call anew, and retries it with one character of its state changed.
func (p *probe) takesAlteredState(d dialog) (*mcp.Reply, bool) {
	client := p.capable().Client
	interim := p.firstRound(client, d.invocation)
	if requestStateOf(interim) == "" {
		harness.Inconclusive("%s returned no requestState this time", d.tool.Name)
	}
	return p.presentState(client, d.invocation, interim, altered(requestStateOf(interim)))
}

func alteredStateOfDialog(p *probe) {
	if reply, taken := p.takesAlteredState(p.statefulDialog()); taken {
		p.warn(reply, "a refusal, unless the state affects neither access nor logic", reply.String())
	}
}

// guardedDialog ends the scenario if the state is not protected, since then it cannot be bound to anything.
func (p *probe) guardedDialog() dialog {
	d := p.statefulDialog()
	if _, taken := p.takesAlteredState(d); taken || len(requestStateOf(d.first)) < shortestGuardedState {
		harness.Skipf("the requestState of %s is not protected, which is the subject of mcp.state.request-state", d.tool.Name)
	}
	return d
}

func stateOfAnotherRequest(p *probe) {
	d, client := p.guardedDialog(), p.capable().Client
	// Only a read-only tool is called in a way that the user did not name.
	var others []invocation
	if arguments, found := changedText(d.invocation); found && d.tool.Annotations.ReadOnlyHint {
		others = append(others, invocation{d.tool, arguments, d.named})
	}
	for _, other := range p.dialogsWhere(hasState) {
		if other.tool.Name != d.tool.Name && other.tool.Annotations.ReadOnlyHint && len(others) < 2 {
			others = append(others, other.invocation)
		}
	}
	tried := false
	for _, other := range others {
		interim := p.send(client, p.toolRequest(client, other.tool, other.arguments))
		if !needsInput(interim) || requestStateOf(interim) == requestStateOf(d.first) {
			continue
		}
		if _, moved := p.presentState(client, other, interim, requestStateOf(interim)); !moved {
			continue
		}
		wire.MarkControl(p.ctx)
		tried = true
		if reply, moved := p.presentState(client, other, interim, requestStateOf(p.firstRound(client, d.invocation))); moved {
			p.broken(reply, "a refusal of the state from another call of "+d.tool.Name, other.tool.Name+": "+reply.String())
		}
	}
	if !tried {
		harness.Untested("", "no other read-only call asks for input with a state of its own")
	}
}

// changedText returns the arguments with one free text changed or added.
func changedText(tool invocation) (mcp.Object, bool) {
	properties := maps.Collect(shape.Members(shape.Member(tool.tool.InputSchema, "properties")))
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if shape.Text(properties[name], "type") == "string" && shape.Member(properties[name], "enum") == nil {
			text, _ := tool.arguments[name].(string)
			return withMember(tool.arguments, name, text+"x"), true
		}
	}
	return nil, false
}

// secondUser returns the client with the token of a second user.
func (p *probe) secondUser(client *mcp.Client) *mcp.Client {
	if !p.overHTTP() || client.Token == "" {
		harness.Skipf("the server knows only one caller")
	}
	if p.target.SignIn == nil || p.target.SignIn.OtherToken == "" {
		harness.Untested("give a second user's token with --other-token-env", "it takes two users")
	}
	other := p.otherCaller().With(client.Capabilities, nil)
	if reply := harness.Must(other.Send(p.ctx, p.ordinary(other))); !served(reply) {
		harness.Inconclusive("the second user's %s got %s", p.ordinaryMethod(), reply)
	}
	return other
}

func stateOfAnotherUser(p *probe) {
	p.needDialogs("returned a requestState", hasState)
	client := p.capable().Client
	other, d := p.secondUser(client), p.guardedDialog()
	interim, state := p.firstRound(other, d.invocation), requestStateOf(p.firstRound(client, d.invocation))
	if state == requestStateOf(interim) {
		harness.Skipf("both users get the same requestState, so neither gains by the other's")
	}
	if reply, moved := p.presentState(other, d.invocation, interim, state); moved {
		p.broken(reply, "a refusal of the first user's state", reply.String())
	}
}
