package protocol

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/toolschema"
)

// How many read-only tools are called in one revision: the telling ones, and
// others until one with typed arguments has worked.
const (
	maxTellingCalls = 20
	maxPlainCalls   = 6
)

// tour is a stretch of ordinary traffic in one revision. It is made once, in
// stages, for the many rules that only look at what a server sends.
type tour struct {
	pages  []*mcp.Reply
	tools  []listedTool
	calls  []call
	called bool
	steps  []step
}

type listedTool struct {
	mcp.Tool
	page *mcp.Reply
}

// step is a request and its reply. The id is nil where the client made it up.
type step struct {
	method string
	id     jsontext.Value
	reply  *mcp.Reply
}

// call is a tools/call with valid arguments. Without a result, result is the zero value.
type call struct {
	tool      mcp.Tool
	arguments mcp.Object
	reply     *mcp.Reply
	result    mcp.ToolResult
}

// succeeded is false too for a call that asks for more input, or became a task.
func (c call) succeeded() bool {
	return served(c.reply) && !c.result.IsError && (c.result.ResultType == "" || c.result.ResultType == "complete")
}

// listed returns the tour as far as the tool list.
func (p *probe) listed() *tour {
	client := p.door.Shared(p.ctx, p.revision)
	t := memo(p, "tools", func() *tour {
		pages := p.pages(client)
		return &tour{pages: pages, tools: toolsOn(pages)}
	})
	for _, page := range t.pages {
		page.Record.Cite(p.ctx)
	}
	return t
}

func (p *probe) pages(client *mcp.Client) []*mcp.Reply {
	if !p.declares("tools") {
		if reply := p.try(client, client.Request("tools/list", nil), briefly); !served(reply) {
			return []*mcp.Reply{reply}
		}
	}
	return harness.Must(client.ToolPages(p.ctx))
}

// toolsOn keeps what can be read of a malformed tool; mcp.rpc.schema says what is wrong with it.
func toolsOn(pages []*mcp.Reply) []listedTool {
	var tools []listedTool
	for _, reply := range pages {
		var page struct {
			Tools []jsontext.Value `json:"tools"`
		}
		_ = reply.Decode(&page)
		for _, raw := range page.Tools {
			tool := listedTool{page: reply}
			_ = wire.Decode(raw, &tool.Tool)
			tools = append(tools, tool)
		}
	}
	return tools
}

// tools skips the scenario if the server lists none.
func (p *probe) tools() []listedTool {
	tools := p.listed().tools
	if len(tools) == 0 {
		harness.Skipf("the server lists no tools")
	}
	return tools
}

// calls returns the calls of the named tools and of some read-only ones.
func (p *probe) calls() []call {
	t := p.listed()
	for _, name := range slices.Sorted(maps.Keys(p.target.Tools)) {
		if !slices.ContainsFunc(t.tools, func(tool listedTool) bool { return tool.Name == name }) {
			harness.Try(fmt.Errorf("--tool names %q, which the server does not list", name))
		}
	}
	if !t.called {
		t.calls, t.called = p.callSome(t.tools), true
	}
	for _, c := range t.calls {
		c.reply.Record.Cite(p.ctx)
	}
	return t.calls
}

func (p *probe) callSome(tools []listedTool) []call {
	var calls []call
	telling, plain, enough := 0, 0, false
	for _, tool := range tools {
		given, named := p.target.Tools[tool.Name]
		switch {
		case named:
		case !tool.Annotations.ReadOnlyHint:
			continue
		case p.telling(tool.Tool) && telling < maxTellingCalls:
			telling++
		case !enough && plain < maxPlainCalls:
			plain++
		default:
			continue
		}
		arguments := toolschema.Object(given)
		if arguments == nil {
			arguments = toolschema.Arguments(tool.InputSchema)
		}
		c, err := p.call(tool.Tool, arguments)
		calls = append(calls, c)
		if err != nil && !named {
			// A slow tool breaks no rule, but waiting for more of them would take too long.
			telling, plain = maxTellingCalls, maxPlainCalls
		}
		enough = enough || (c.succeeded() && spoilable(c))
	}
	return calls
}

// telling picks tools that some rule needs a call of. Since 2026-07-28 any tool may
// ask for input or a capability, and those without arguments show it with no guessing.
func (p *probe) telling(tool mcp.Tool) bool {
	headers, _ := tool.ParamHeaders()
	properties, _ := toolschema.Object(tool.InputSchema)["properties"].(mcp.Object)
	return tool.OutputSchema != nil || (p.revision.Modern() && (headers != nil || len(properties) == 0))
}

// call returns an error, beside the call, only if the tool was too slow or its result too large.
func (p *probe) call(tool mcp.Tool, arguments mcp.Object) (call, error) {
	client := p.door.Shared(p.ctx, p.revision)
	reply, err := client.Send(p.ctx, p.toolRequest(client, tool, arguments))
	if !errors.Is(err, wire.ErrTimeout) && !errors.Is(err, wire.ErrTooLarge) {
		harness.Try(err)
	}
	if reply == nil {
		reply = &mcp.Reply{}
	}
	c := call{tool: tool, arguments: arguments, reply: reply}
	_ = reply.Decode(&c.result) // mcp.rpc.schema judges its shape.
	return c, err
}

func (p *probe) toolRequest(client *mcp.Client, tool mcp.Tool, arguments mcp.Object) *mcp.Request {
	request := client.ToolRequest(tool.Name, arguments)
	if headers, err := tool.ParamHeaders(); err == nil && p.revision.Modern() {
		request.MirrorParams(headers)
	}
	return request
}

// firstCall returns the first successful call that suits, preferring tools that change nothing.
func (p *probe) firstCall(suits func(call) bool) (call, bool) {
	calls := p.calls()
	for _, readOnly := range []bool{true, false} {
		for _, c := range calls {
			if c.tool.Annotations.ReadOnlyHint == readOnly && c.succeeded() && suits(c) {
				c.reply.Record.Cite(p.ctx)
				return c, true
			}
		}
	}
	return call{}, false
}

func anyCall(call) bool { return true }

const nameATool = "; name one with --tool"

// steps returns the whole tour: the handshake, the lists, the calls and some errors.
func (p *probe) steps() []step {
	t, calls := p.listed(), p.calls()
	if t.steps == nil {
		client := p.door.Shared(p.ctx, p.revision)
		steps := []step{{method: p.greetingMethod(), reply: client.Greeting}}
		for _, page := range t.pages {
			steps = append(steps, step{method: "tools/list", reply: page})
		}
		for _, c := range calls {
			steps = append(steps, step{method: "tools/call", reply: c.reply})
		}
		for _, request := range p.otherRequests(client) {
			steps = append(steps, step{request.Method, request.ID, p.try(client, request, briefly)})
		}
		t.steps = steps
	}
	for _, s := range t.steps {
		s.reply.Record.Cite(p.ctx)
	}
	return t.steps
}

func (p *probe) greetingMethod() string {
	if p.revision.Modern() {
		return "server/discover"
	}
	return "initialize"
}

func (p *probe) otherRequests(client *mcp.Client) []*mcp.Request {
	requests := []*mcp.Request{client.Request(unknownMethod, nil)}
	if !p.revision.Modern() {
		requests = append(requests, client.Request("ping", nil))
	}
	if p.declares("tools") {
		requests = append(requests, client.ToolRequest(unknownTool, nil), badCursor(client))
	}
	if p.revision.Modern() && p.declares("prompts") {
		requests = append(requests, client.Request("prompts/list", nil))
	}
	if p.revision.Modern() && p.declares("resources") {
		requests = append(requests, client.Request("resources/list", nil), client.Request("resources/templates/list", nil),
			client.Request("resources/read", mcp.Object{"uri": "mcpconform://no-such-resource"}))
	}
	return requests
}

func badCursor(client *mcp.Client) *mcp.Request {
	return client.Request("tools/list", mcp.Object{"cursor": "mcpconform-no-such-cursor"})
}

// everyResult breaks on the first result of the tour that has faults.
func (p *probe) everyResult(want string, faults func(step) []string) {
	for _, s := range p.steps() {
		if !served(s.reply) {
			continue
		}
		if found := faults(s); found != nil {
			p.broken(s.reply, want, prefixed(s.method, found)...)
		}
	}
}

// everyTool breaks with the faults of all listed tools.
func (p *probe) everyTool(want string, faults func(mcp.Tool) []string) {
	var all []string
	var page *mcp.Reply
	for _, tool := range slices.Backward(p.tools()) {
		if found := faults(tool.Tool); found != nil {
			all, page = append(prefixed(tool.Name, found), all...), tool.page
		}
	}
	if page != nil {
		p.broken(page, want, all...)
	}
}

func prefixed(prefix string, lines []string) []string {
	marked := make([]string, len(lines))
	for i, line := range lines {
		marked[i] = prefix + ": " + line
	}
	return marked
}
