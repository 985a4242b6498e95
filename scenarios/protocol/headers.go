package protocol

import (
	"maps"
	"net/http"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

func headers(s *suite) {
	s.each("mcp.header.required", "refuses a request that lacks a required header", requiredHeaders)
	s.each("mcp.header.mismatch", "refuses headers that disagree with the body", mismatchedHeaders)
	s.each("mcp.header.base64", "decodes Base64 header values before comparing them", encodedHeaders)
	s.each("mcp.header.param", "wants a header for each annotated argument that is given", paramHeaders)
}

func (p *probe) requireMismatch(reply *mcp.Reply, when string) {
	p.requireError(reply, when, http.StatusBadRequest, mcp.CodeHeaderMismatch)
}

// callWithHeader repeats a call with one header replaced, or without it if there is no value.
func (p *probe) callWithHeader(c call, name string, values ...string) *mcp.Reply {
	client := p.door.Shared(p.ctx, p.revision)
	return p.send(client, setHeader(p.toolRequest(client, c.tool, c.arguments), name, values...))
}

// namedCall returns a control for probes of Mcp-Name, or notes that there is none.
func (p *probe) namedCall() (call, bool) {
	c, found := p.firstCall(anyCall)
	if !found {
		harness.Note("Mcp-Name was not checked, as no tool was called with success; " + nameATool)
	}
	return c, found
}

func requiredHeaders(p *probe) {
	client := p.shared()
	p.requireMismatch(p.withHeader(client, mcp.HeaderMethod), "a missing Mcp-Method")
	// A server that speaks 2025-03-26 may read a request without a version as one of that revision.
	if !p.door.Speaks(p.ctx, mcp.Rev20250326) {
		p.requireMismatch(p.withHeader(client, mcp.HeaderVersion), "a missing MCP-Protocol-Version")
	}
	if c, found := p.namedCall(); found {
		p.requireMismatch(p.callWithHeader(c, mcp.HeaderName), "a missing Mcp-Name")
	}
}

func mismatchedHeaders(p *probe) {
	client := p.shared()
	p.requireMismatch(p.withHeader(client, mcp.HeaderMethod, "prompts/list"), "Mcp-Method naming another method")
	p.requireMismatch(p.withHeader(client, mcp.HeaderMethod, strings.ToUpper(p.ordinaryMethod())), "Mcp-Method in capitals")

	// The body's version is unknown as well as different, so either complaint is right.
	request := p.ordinary(client)
	request.Meta()[mcp.MetaVersion] = futureRevision
	p.requireError(p.send(client, request), "a version in _meta unlike the header's", http.StatusBadRequest,
		mcp.CodeHeaderMismatch, mcp.CodeUnsupportedVersion)

	request = p.ordinary(client)
	request.Header.Del(mcp.HeaderMethod)
	request.Header["mcp-METHOD"] = []string{request.Method} // The odd case is the point.
	reply := p.send(client, request)
	p.require(served(reply), "a result, whatever the case of a header's name", reply)

	if c, found := p.namedCall(); found {
		p.requireMismatch(p.callWithHeader(c, mcp.HeaderName, unknownTool), "Mcp-Name naming another tool")
	}
}

func encodedHeaders(p *probe) {
	others := p.namedAnswers()
	for _, control := range others {
		reply := p.withName(control, mcp.Base64Value(control.subject))
		p.require(served(reply), "a result for "+control.method+" when Mcp-Name is in Base64", reply)
	}
	c, found := p.firstCall(anyCall)
	if !found && others != nil {
		harness.Note("it was not tried on a tool, as none was called with success; " + nameATool)
		return
	}
	if !found {
		p.noCall("tool", anyTool)
	}
	reply := p.callWithHeader(c, mcp.HeaderName, mcp.Base64Value(c.tool.Name))
	p.require(served(reply), "a result when Mcp-Name is in Base64", reply)
	p.requireMismatch(p.callWithHeader(c, mcp.HeaderName, mcp.Base64Value(unknownTool)), "another tool's name in Base64")

	if c, param, found := p.mirroredCall(); found {
		name := mcp.HeaderParam + param.Name
		if value := p.mirrored(c).Get(name); value == mcp.HeaderValue(value) {
			reply := p.callWithHeader(c, name, mcp.Base64Value(value))
			p.require(served(reply), "a result when "+name+" is in Base64", reply)
		}
	}
}

func (p *probe) mirrored(c call) http.Header {
	return p.toolRequest(p.door.Shared(p.ctx, p.revision), c.tool, c.arguments).Header
}

// mirroredCall finds a successful call that had an argument repeated in a header.
func (p *probe) mirroredCall() (c call, param mcp.ParamHeader, found bool) {
	c, found = p.firstCall(func(c call) bool {
		params, _ := c.tool.ParamHeaders()
		for _, param = range params {
			if p.mirrored(c).Get(mcp.HeaderParam+param.Name) != "" {
				return true
			}
		}
		return false
	})
	return c, param, found
}

func paramHeaders(p *probe) {
	c, param, found := p.mirroredCall()
	if !found {
		p.noCall("tool with an x-mcp-header annotation", func(tool mcp.Tool) bool {
			headers, _ := tool.ParamHeaders()
			return headers != nil
		})
	}
	name := mcp.HeaderParam + param.Name
	p.requireMismatch(p.callWithHeader(c, name), "a missing "+name)
	p.requireMismatch(p.callWithHeader(c, name, "mcpconform-another-value"), "another value in "+name)

	c.arguments = maps.Clone(c.arguments)
	delete(c.arguments, param.Path[0])
	reply := p.callWithHeader(c, name)
	p.require(!hasCode(reply, mcp.CodeHeaderMismatch), "no header expected for an absent argument", reply)
}
