package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

const (
	// maxStalledTools is how many tools may meet the time or size limit before unnamed ones are left out.
	maxStalledTools = 3
	// maxBlocks is how many content blocks of a result are decoded.
	maxBlocks = 1000
)

// call is a tools/call. Without a result, result is the zero value.
type call struct {
	tool      mcp.Tool
	arguments mcp.Object
	reply     *mcp.Reply
	result    mcp.ToolResult
	took      time.Duration
}

// succeeded is false too for a call that asks for more input, or became a task.
func (c call) succeeded() bool {
	return served(c.reply) && !c.result.IsError && (c.result.ResultType == "" || c.result.ResultType == "complete")
}

// deferred reports whether the tool wants something of the client first, which is no failure.
func (c call) deferred() bool {
	const codeElicitationRequired = -32042
	return (served(c.reply) && !c.result.IsError && !c.succeeded()) || hasCode(c.reply, mcp.CodeMissingCapability, codeElicitationRequired)
}

func (c call) String() string {
	if served(c.reply) && !c.deferred() {
		return c.result.String()
	}
	return c.reply.String()
}

// calls returns one call of each named tool, and of each read-only one up to the limit.
func (p *probe) calls() []call {
	for _, name := range slices.Sorted(maps.Keys(p.target.Tools)) {
		p.tool("--tool", name)
	}
	calls := memo(p, "calls", p.callAll)
	for _, c := range calls {
		c.reply.Record.Cite(p.ctx)
	}
	return calls
}

func (p *probe) callAll() []call {
	tools := slices.Clone(p.listed().tools)
	// Where the limit leaves some out, those that a rule needs are among the others.
	slices.SortStableFunc(tools, func(a, b listedTool) int { return cmp.Compare(p.priority(a.Tool), p.priority(b.Tool)) })
	// A tool that has stalled is not waited for again in another revision.
	stalled := memo(&probe{suite: p.suite}, "stalled", func() map[string]bool { return map[string]bool{} })
	most := cmp.Or(p.target.MaxTools, harness.DefaultMaxTools)
	var calls []call
	unnamed := 0
	for _, tool := range tools {
		given, named := p.target.Tools[tool.Name]
		switch {
		case stalled[tool.Name]:
		case tool.oversized:
			p.leaveOut(tool.Name, "its definition has more than 1 MiB")
		case !named && !tool.Annotations.ReadOnlyHint:
			p.leaveOut(tool.Name, "not marked read-only; name it with --tool")
		case !named && p.hasRole(tool.Name):
		case !named && unnamed == most:
			p.leaveOut(tool.Name, fmt.Sprintf("beyond the limit of %d; raise --max-tools", most))
		case !named && len(stalled) >= maxStalledTools:
			p.leaveOut(tool.Name, fmt.Sprintf("%d tools before it gave no answer within the limits", len(stalled)))
		default:
			if !named {
				unnamed++
			}
			c, err := p.call(tool.Tool, argumentsFor(tool.Tool, p.orOfCase(given, tool.Name)))
			if p.record(c, given != nil, err); err != nil {
				stalled[tool.Name] = true
			}
			if p.keeps(c) {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

// record says what became of a call. Only with arguments of the user's own must it succeed.
func (p *probe) record(c call, mustSucceed bool, err error) {
	use := report.ToolUse{Name: c.tool.Name, Outcome: report.ToolErred, Reason: c.String()}
	if err != nil {
		use.Reason = err.Error()
	}
	switch {
	case c.succeeded():
		use.Outcome, use.Reason = report.ToolSucceeded, ""
	case c.deferred():
		use.Reason = "it wants something of the client first: " + use.Reason
	case mustSucceed:
		use.Outcome = report.ToolFailed
	}
	p.target.RecordTool(use)
}

// priority puts first the tools with an output schema or with arguments that go into headers.
func (p *probe) priority(tool mcp.Tool) int {
	if headers, _ := tool.ParamHeaders(); headers != nil && p.revision.Modern() {
		return 0
	}
	if tool.OutputSchema != nil {
		return 1
	}
	return 2
}

func argumentsFor(tool mcp.Tool, given jsontext.Value) mcp.Object {
	if given != nil {
		return toolschema.Object(given)
	}
	return toolschema.Arguments(tool.InputSchema)
}

func (p *probe) hasRole(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.target.Roles)), func(tool harness.NamedTool) bool { return tool.Name == name })
}

// roleTool returns the tool that the user named for a role, and its arguments.
func (p *probe) roleTool(role harness.Role) (mcp.Tool, mcp.Object, bool) {
	named, found := p.target.Roles[role]
	if !found {
		return mcp.Tool{}, nil, false
	}
	tool := p.tool(role.Flag(), named.Name)
	p.leaveOut(tool.Name, "called only as the "+string(role)+" tool")
	return tool, argumentsFor(tool, named.Arguments), true
}

// call returns an error, beside the call, only if the tool was too slow, its result was too large,
// or it took the process or the connection down.
func (p *probe) call(tool mcp.Tool, arguments mcp.Object) (call, error) {
	client := p.door.Shared(p.ctx, p.revision)
	started := time.Now()
	reply, err := client.Send(p.ctx, p.toolRequest(client, tool, arguments))
	c := call{tool: tool, arguments: arguments, reply: cmp.Or(reply, &mcp.Reply{}), took: time.Since(started)}
	switch {
	case errors.Is(err, wire.ErrTimeout), errors.Is(err, wire.ErrTooLarge):
	case errors.Is(err, wire.ErrThrottled), p.ctx.Err() != nil:
		harness.Try(err)
	case err != nil, c.reply.Status >= 400:
		p.stillServing()
	}
	c.result = toolResult(c.reply.Result)
	return c, err
}

// toolResult keeps what can be read of a malformed result; mcp.rpc.schema judges its shape.
func toolResult(raw jsontext.Value) mcp.ToolResult {
	var result mcp.ToolResult
	for name, value := range shape.Members(raw) {
		switch name {
		case "content":
			for i, block := range shape.Items(value) {
				if i == maxBlocks {
					break
				}
				result.Content = append(result.Content, mcp.Content{Type: shape.Text(block, "type"), Text: shape.Text(block, "text")})
			}
		case "structuredContent":
			result.StructuredContent = value
		case "isError":
			result.IsError = value.Kind() == 't'
		case "resultType":
			result.ResultType = shape.Text(value)
		case "inputRequests":
			_ = wire.Decode(value, &result.InputRequests)
		case "requestState":
			_ = wire.Decode(value, &result.RequestState)
		}
	}
	return result
}

func (p *probe) toolRequest(client *mcp.Client, tool mcp.Tool, arguments mcp.Object) *mcp.Request {
	request := client.ToolRequest(tool.Name, arguments)
	if headers, err := tool.ParamHeaders(); err == nil && p.revision.Modern() {
		request.MirrorParams(headers)
	}
	return request
}

// firstCall returns the quickest successful call that suits, preferring tools that change nothing.
// It becomes the scenario's control.
func (p *probe) firstCall(suits func(call) bool) (call, bool) {
	calls := p.calls()
	for _, readOnly := range []bool{true, false} {
		for _, quick := range []bool{true, false} {
			for _, c := range calls {
				if c.tool.Annotations.ReadOnlyHint == readOnly && (c.took < briefly) == quick && c.succeeded() && suits(c) {
					c.reply.Record.Cite(p.ctx)
					wire.MarkControl(p.ctx)
					return c, true
				}
			}
		}
	}
	return call{}, false
}

func anyCall(call) bool { return true }

// noCall ends a scenario that found no successful call of a tool for which binds holds. Without
// such a tool, the rule does not apply.
func (p *probe) noCall(kind string, binds func(mcp.Tool) bool) {
	if !slices.ContainsFunc(p.tools(), func(tool listedTool) bool { return binds(tool.Tool) }) {
		harness.Skipf("the server has no %s", kind)
	}
	if slices.ContainsFunc(*p.droppedCalls(), func(c droppedCall) bool { return binds(c.tool) }) {
		harness.Untested("name one with a smaller result with --tool NAME='{…}'", "the results were too large to keep")
	}
	harness.Untested(nameATool, "no %s was called with success", kind)
}

func anyTool(mcp.Tool) bool { return true }

const nameATool = "name one with --tool NAME='{…}'"
