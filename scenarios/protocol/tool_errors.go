package protocol

import (
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

const codeInternal = -32603

func toolErrors(s *suite) {
	s.each("mcp.tools.case", "tells tool names apart by their case", toolCase)
	s.each("mcp.tools.malformed-call", "refuses a malformed tools/call with a JSON-RPC error", malformedCall)
	s.each("mcp.tools.execution-error", "reports a tool's failure in the result", executionError)
}

// readOnlyCall returns a successful call that can be repeated freely.
func (p *probe) readOnlyCall(suits func(call) bool) (call, bool) {
	p.tools()
	return p.firstCall(func(c call) bool { return c.tool.Annotations.ReadOnlyHint && suits(c) })
}

func toolSucceeded(reply *mcp.Reply) bool {
	return completed(reply) && shape.Member(reply.Result, "isError").Kind() != 't'
}

func otherCase(name string) string {
	if upper := strings.ToUpper(name); upper != name {
		return upper
	}
	return strings.ToLower(name)
}

func toolCase(p *probe) {
	// A server that ignores case could run another tool than the one meant, if two differ only in case.
	spellings := map[string]int{}
	for _, tool := range p.tools() {
		spellings[strings.ToLower(tool.Name)]++
	}
	control, found := p.readOnlyCall(func(c call) bool {
		return otherCase(c.tool.Name) != c.tool.Name && spellings[strings.ToLower(c.tool.Name)] == 1
	})
	if !found {
		harness.Untested("", "no read-only tool could be called")
	}
	client, tool := p.after(control.reply), control.tool
	tool.Name = otherCase(tool.Name)
	request := p.toolRequest(client, tool, control.arguments)
	request.Probe = true
	reply := conclusive(request.Method, p.send(client, request))
	p.require(!toolSucceeded(reply), "the answer for an unknown tool to "+quoted(tool.Name), reply)
}

func malformedCall(p *probe) {
	p.tools()
	client := p.scratch()
	reply := p.refusal(client, "tools/call", mcp.Object{"arguments": mcp.Object{}})
	p.require(refused(reply), "a JSON-RPC error for a call without a name", reply)
	// Only a tool that changes nothing is named, in case the server runs it.
	if control, found := p.readOnlyCall(anyCall); found {
		reply = p.refusal(client, "tools/call", mcp.Object{"name": control.tool.Name, "arguments": "text"})
		p.require(refused(reply), "a JSON-RPC error for arguments that are a string", reply)
	}
}

func executionError(p *probe) {
	p.tools()
	const remedy = "name a tool and arguments that make it fail with --failing-tool"
	tool, arguments, named := p.roleTool(harness.Failing)
	if !named {
		// Arguments that were made up may be wrong, so no error for them proves anything.
		calls := p.calls()
		if i := slices.IndexFunc(calls, func(c call) bool { return hasCode(c.reply, codeInternal) }); i >= 0 {
			harness.Untested(remedy, "%s got %s, which may be the tool's failure or the server's", calls[i].tool.Name, calls[i].reply)
		}
		if !slices.ContainsFunc(calls, func(c call) bool { return c.result.IsError }) {
			harness.Untested(remedy, "no tool failed")
		}
		return
	}
	switch c := harness.Must(p.call(tool, arguments)); {
	case c.result.IsError:
	case c.reply.Error == nil || denied(c.reply) || hasCode(c.reply, mcp.CodeInvalidParams):
		harness.Inconclusive("%s did not run and fail, but got %s", tool.Name, c.reply)
	default:
		p.broken(c.reply, "a result with isError from "+tool.Name, c.reply.String())
	}
}
