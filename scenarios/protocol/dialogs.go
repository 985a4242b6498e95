package protocol

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

const (
	// maxRounds is how often a request is sent in one dialog, and maxAsked how many requests of the server are answered in it.
	maxRounds = 5
	maxAsked  = 8
	// maxAskingTools is how many tools that ask are put through each probe.
	maxAskingTools = 5
	// repeatable is how long a call may have taken to be repeated with capabilities, although it needed none.
	repeatable = 200 * time.Millisecond
)

var errAskedOften = errors.New("the server keeps asking")

// invocation is a tool with arguments that may be used.
type invocation struct {
	tool      mcp.Tool
	arguments mcp.Object
	// named means that the user named it for its role, so that its elicitations may be accepted.
	named bool
}

func (i invocation) responder() responder {
	if i.named {
		return accepting
	}
	return declining
}

// dialog is a tool call with all that the server asked on the way.
type dialog struct {
	invocation
	asked []mcp.Message
	// first and last are the replies of the first and the last round. Neither is nil.
	first, last *mcp.Reply
	err         error
}

func (d dialog) asks(method string) bool {
	return slices.ContainsFunc(d.asked, func(m mcp.Message) bool { return m.Method == method })
}

// answered is true too if the server asked again and again.
func (d dialog) answered() bool { return d.last.Raw != nil || errors.Is(d.err, errAskedOften) }

func (d dialog) String() string { return d.tool.Name + ": " + describeEnd(d.last, d.err) }

// converse calls the tool and answers the server, in the way of the revision.
func (p *probe) converse(client *capableClient, tool invocation, respond responder) dialog {
	if p.revision.Modern() {
		return p.converseInRounds(client.Client, tool, respond)
	}
	ctx, stop := context.WithCancelCause(p.ctx)
	defer stop(nil)
	var mu sync.Mutex
	var asked []mcp.Message
	client.respond.Store(new(responder(func(request mcp.Message) (mcp.Object, *mcp.Error) {
		mu.Lock()
		defer mu.Unlock()
		if request.Method != "ping" {
			asked = append(asked, request)
		}
		if len(asked) > maxAsked {
			stop(errAskedOften)
		}
		return respond(request)
	})))
	reply, err := p.tolerant(client.Send(ctx, p.toolRequest(client.Client, tool.tool, tool.arguments)))
	if errors.Is(err, mcp.ErrExited) {
		client.respond.Store(&declining)
	} else {
		client.respond.Store(nil)
	}
	mu.Lock()
	defer mu.Unlock()
	return dialog{tool, slices.Clone(asked), reply, reply, err}
}

func (p *probe) converseInRounds(client *mcp.Client, tool invocation, respond responder) dialog {
	d := dialog{invocation: tool}
	d.first, d.err = p.tolerant(client.Send(p.ctx, p.toolRequest(client, tool.tool, tool.arguments)))
	d.last = d.first
	for round := 1; needsInput(d.last); round++ {
		requests := inputRequestsOf(d.last.Result)
		for _, key := range slices.Sorted(maps.Keys(requests)) {
			d.asked = append(d.asked, requests[key])
		}
		if round == maxRounds {
			break
		}
		d.last, d.err = p.tolerant(client.Send(p.ctx, p.retryOf(client, tool, d.last, responsesTo(d.last.Result, respond))))
	}
	return d
}

// tolerant passes on the failure of a call, unless the cause lies outside the tool. The reply is never nil.
func (p *probe) tolerant(reply *mcp.Reply, err error) (*mcp.Reply, error) {
	if errors.Is(err, wire.ErrThrottled) || p.ctx.Err() != nil {
		harness.Try(cmp.Or(err, p.ctx.Err()))
	}
	reply = cmp.Or(reply, &mcp.Reply{})
	unavailable(reply)
	return reply, err
}

func needsInput(reply *mcp.Reply) bool {
	return served(reply) && shape.Text(reply.Result, "resultType") == mcp.InputRequired
}

// inputRequestsOf reads the inputRequests of a result or a task, by key.
func inputRequestsOf(holder jsontext.Value) map[string]mcp.Message {
	const most = 100
	requests := map[string]mcp.Message{}
	for key, raw := range shape.Members(shape.Member(holder, "inputRequests")) {
		if len(requests) == most {
			break
		}
		requests[key] = mcp.Message{Raw: raw, Method: shape.Text(raw, "method"), Params: shape.Member(raw, "params")}
	}
	return requests
}

func responsesTo(holder jsontext.Value, respond responder) mcp.Object {
	responses := mcp.Object{}
	for key, request := range inputRequestsOf(holder) {
		if response, _ := respond(request); response != nil {
			responses[key] = response
		}
	}
	return responses
}

// retryOf builds the call that follows an input_required result.
func (p *probe) retryOf(client *mcp.Client, tool invocation, interim *mcp.Reply, responses mcp.Object) *mcp.Request {
	request := p.toolRequest(client, tool.tool, tool.arguments)
	if shape.Member(interim.Result, "requestState").Kind() == '"' {
		request.Params["requestState"] = requestStateOf(interim)
	}
	if shape.Member(interim.Result, "inputRequests") != nil {
		request.Params["inputResponses"] = responses
	}
	return request
}

func requestStateOf(reply *mcp.Reply) string { return shape.Text(reply.Result, "requestState") }

// callWithCapabilities is dialogs as a source of traffic.
func callWithCapabilities(p *probe) { p.dialogs() }

// dialogs calls the tools again as a client with all capabilities, and returns the calls in which the server asked.
func (p *probe) dialogs() []dialog {
	return memo(p, "dialogs", func() []dialog {
		var dialogs []dialog
		stalled := 0
		for _, tool := range p.mayAsk() {
			d := p.converse(p.capable(), tool, tool.responder())
			if toolSucceeded(d.last) {
				p.record(call{tool: d.tool, reply: d.last}, false, nil)
			}
			if d.asked != nil || needsInput(d.first) {
				dialogs = append(dialogs, d)
			}
			if !d.answered() {
				if stalled++; stalled == maxStalledTools {
					break
				}
			}
		}
		return dialogs
	})
}

// mayAsk returns the asking tool, and then the tools whose calls are harmless and could go otherwise with capabilities.
func (p *probe) mayAsk() []invocation {
	client := p.capable()
	if !p.declares("tools") {
		return nil
	}
	session := client.SessionID
	// Some servers list a tool only for a client that can answer it.
	listed := toolsOn(p.toolPages(client.Client))
	if client.SessionID != session && p.mayListen() {
		holdGET(client.Client) // The session had ended, and its GET stream with it.
	}
	var tools []invocation
	if asking, found := p.askingTool(listed); found {
		tools = append(tools, asking)
	}
	for _, c := range p.calls() {
		harmless := c.tool.Annotations.ReadOnlyHint && (c.took < repeatable || !c.succeeded())
		if c.reply.Raw != nil && (harmless || c.deferred()) && c.tool.Name != p.target.Roles[harness.Asking].Name {
			tools = append(tools, invocation{tool: c.tool, arguments: c.arguments})
		}
	}
	known, most := names(p.listed().tools), cmp.Or(p.target.MaxTools, harness.DefaultMaxTools)
	for _, tool := range listed {
		if len(tools) < most && tool.Annotations.ReadOnlyHint && !p.hasRole(tool.Name) && !slices.Contains(known, tool.Name) {
			tools = append(tools, invocation{tool: tool.Tool, arguments: argumentsFor(tool.Tool, nil)})
		}
	}
	return tools
}

func (p *probe) askingTool(listed []listedTool) (invocation, bool) {
	named := p.target.Roles[harness.Asking]
	if i := slices.IndexFunc(listed, func(tool listedTool) bool { return tool.Name == named.Name }); i >= 0 && named.Name != "" {
		p.leaveOut(named.Name, "called only as the asking tool")
		return invocation{listed[i].Tool, argumentsFor(listed[i].Tool, named.Arguments), true}, true
	}
	// The older revisions lack elicitation or its URL mode, which may be why the tool is missing.
	if p.revision < mcp.Rev20251125 {
		return invocation{}, false
	}
	tool, arguments, found := p.roleTool(harness.Asking)
	return invocation{tool, arguments, true}, found
}

// dialogsWhere returns the first few dialogs that suit.
func (p *probe) dialogsWhere(suits func(dialog) bool) []dialog {
	dialogs := slices.DeleteFunc(slices.Clone(p.dialogs()), func(d dialog) bool { return !suits(d) })
	return dialogs[:min(len(dialogs), maxAskingTools)]
}

// needDialogs is dialogsWhere for a scenario that cannot do without one. What completes "no tool that was called …".
func (p *probe) needDialogs(what string, suits func(dialog) bool) []dialog {
	p.needs("tools")
	dialogs := p.dialogsWhere(suits)
	if len(dialogs) == 0 {
		p.noToolFor(harness.Asking, what)
	}
	return dialogs
}

// noToolFor ends a scenario that found no tool for a role. If every tool was called, the rule does not apply.
func (p *probe) noToolFor(role harness.Role, what string) {
	if named, found := p.target.Roles[role]; found {
		harness.Untested("", "neither %s nor any other tool that was called %s", named.Name, what)
	}
	succeeded := map[string]bool{}
	for _, c := range p.calls() {
		succeeded[c.tool.Name] = c.succeeded()
	}
	if slices.ContainsFunc(p.tools(), func(tool listedTool) bool { return !succeeded[tool.Name] }) {
		harness.Untested(nameFor(role), "no tool that was called %s", what)
	}
	harness.Skipf("no tool %s", what)
}

func nameFor(role harness.Role) string { return "name one with " + role.Flag() + " NAME" }
