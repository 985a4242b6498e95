package protocol

import (
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/toolschema"
)

func headerValues(s *suite) {
	if s.door.Transport != harness.HTTP {
		return
	}
	s.each("mcp.header.name-other", "compares Mcp-Name with the URI or the prompt's name", otherNames)
	s.each("mcp.header.invalid", "refuses header values that are not properly encoded", invalidHeaderValues)
	s.each("mcp.header.range", "keeps annotated integers within the safe range", headerRange)

	s.each("mcp.header.null", "expects no header for a null argument", func(p *probe) {
		control, param := p.mirroredArgument("an argument", func(any) bool { return true })
		reply := p.callWithArgument(control, param, nil)
		p.require(!hasCode(reply, mcp.CodeHeaderMismatch), "no "+mcp.HeaderParam+param.Name+" expected for null", reply)
	})

	s.each("mcp.header.integer", "compares integers in headers by their value", func(p *probe) {
		control, param := p.mirroredArgument("an integer", func(value any) bool { _, ok := value.(float64); return ok })
		name := mcp.HeaderParam + param.Name
		value := p.mirrored(control).Get(name) + ".0"
		reply := p.callWithArgument(control, param, argumentAt(control.arguments, param.Path), value)
		p.require(!hasCode(reply, mcp.CodeHeaderMismatch), "a result for "+name+": "+value, reply)
	})
}

// namedAnswers returns one resource that was read and one prompt that was served, as controls for Mcp-Name.
func (p *probe) namedAnswers() []answer {
	var controls []answer
	for _, answers := range [][]answer{p.reads(), p.gottenPrompts()} {
		if i := slices.IndexFunc(answers, func(a answer) bool { return completed(a.Reply) }); i >= 0 {
			controls = append(controls, answers[i])
		}
	}
	return controls
}

// withName repeats a request with another Mcp-Name, or without it if there is no value.
func (p *probe) withName(control answer, values ...string) *mcp.Reply {
	client := p.after(control.Reply)
	request := setHeader(client.Request(control.method, control.params), mcp.HeaderName, values...)
	request.Probe = true
	return p.send(client, request)
}

func otherNames(p *probe) {
	if !p.declares("prompts") {
		p.needs("resources")
	}
	controls := p.namedAnswers()
	if controls == nil {
		harness.Skipf("no resource or prompt could be had")
	}
	for _, control := range controls {
		other := p.withName(control, "mcpconform:another")
		if served(other) && p.ignoresToolName() {
			harness.Skipf("the server compares Mcp-Name for no method; see mcp.header.mismatch")
		}
		p.requireMismatch(other, control.method+" with another Mcp-Name")
		p.requireMismatch(p.withName(control), control.method+" without Mcp-Name")
	}
}

func (p *probe) ignoresToolName() bool {
	c, found := p.firstCall(anyCall)
	return found && served(p.callWithHeader(c, mcp.HeaderName, unknownTool))
}

func argumentAt(value any, path []string) any {
	for _, name := range path {
		object, _ := value.(mcp.Object)
		value = object[name]
	}
	return value
}

// withArgument returns a copy of the arguments with another value at the path.
func withArgument(arguments mcp.Object, path []string, value any) mcp.Object {
	arguments = maps.Clone(arguments)
	if inner, nested := arguments[path[0]].(mcp.Object); nested && len(path) > 1 {
		value = withArgument(inner, path[1:], value)
	}
	arguments[path[0]] = value
	return arguments
}

// mirroredArgument returns a successful read-only call with a suitable argument in a header, or ends the scenario.
func (p *probe) mirroredArgument(what string, suits func(value any) bool) (control call, param mcp.ParamHeader) {
	annotated := func(tool listedTool) bool { params, _ := tool.ParamHeaders(); return params != nil }
	if !slices.ContainsFunc(p.tools(), annotated) {
		harness.Skipf("no tool has an x-mcp-header annotation")
	}
	control, found := p.readOnlyCall(func(c call) bool {
		params, _ := c.tool.ParamHeaders()
		for _, param = range params {
			if value := argumentAt(c.arguments, param.Path); value != nil && suits(value) {
				return true
			}
		}
		return false
	})
	if !found {
		harness.Skipf("no read-only tool that puts %s into a header could be called", what)
	}
	p.after(control.reply)
	return control, param
}

// callWithArgument repeats a call with another value of an annotated argument, and the given header for it or none.
func (p *probe) callWithArgument(c call, param mcp.ParamHeader, value any, header ...string) *mcp.Reply {
	client := p.door.Shared(p.ctx, p.revision)
	request := p.toolRequest(client, c.tool, withArgument(c.arguments, param.Path, value))
	request.Probe = true
	return conclusive(request.Method, p.send(client, setHeader(request, mcp.HeaderParam+param.Name, header...)))
}

func invalidHeaderValues(p *probe) {
	control, param := p.mirroredArgument("a string", func(value any) bool { text, _ := value.(string); return text != "" })
	text, _ := argumentAt(control.arguments, param.Path).(string)
	encoded := mcp.Base64Value(text)
	var found findings
	for _, attempt := range []struct{ what, argument, header string }{
		{"letters beyond ASCII that are not encoded", "żółć", "żółć"},
		{"Base64 with other characters in it", text, strings.Replace(encoded, "base64?", "base64?!!!!", 1)},
		{"the marker =?BASE64?, which is none", text, strings.Replace(encoded, "base64", "BASE64", 1)},
	} {
		// A proxy may refuse such a header with a bare 400.
		if reply := p.callWithArgument(control, param, attempt.argument, attempt.header); served(reply) {
			found.breach(reply.Record, "a result for "+attempt.what)
		} else if reply.Status != http.StatusBadRequest {
			found.doubt(reply.Record, attempt.what+": "+reply.String())
		}
	}
	found.report(p, "400 with error -32020 for an invalid "+mcp.HeaderParam+param.Name)
}

func headerRange(p *probe) {
	const safe = 1<<53 - 1
	annotated := false
	p.everyTool("bounds within ±(2^53−1) for an integer that goes into a header", func(tool mcp.Tool) (faults []string) {
		for node := range mcp.Subschemas(toolschema.Object(tool.InputSchema)) {
			if node.Schema["x-mcp-header"] == nil || !slices.Contains(typesOf(node.Schema), "integer") {
				continue
			}
			annotated = true
			for _, keyword := range []string{"minimum", "maximum"} {
				if bound, _ := node.Schema[keyword].(float64); math.Abs(bound) > safe {
					faults = append(faults, node.Pointer+" has a "+keyword+" beyond that")
				}
			}
		}
		return faults
	})
	if !annotated {
		harness.Skipf("no integer has an x-mcp-header annotation")
	}
}
