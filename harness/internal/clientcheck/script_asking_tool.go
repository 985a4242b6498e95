package clientcheck

import (
	"crypto/rand"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

// askingTool brings the questions to the sandbox, where obop asks none.
var askingTool = &Quirk{
	Name: "asking-tool", Summary: "has a tool that asks for a form, a sample and the roots, as far as the client declares them",
	Wrap: func(next proxy.Server) proxy.Server {
		var a asker
		tool := proxy.AddTool(askingToolName, proxy.Object{"topic": proxy.Object{"type": "string"}}, a.call)
		return proxy.Join(tool, schemaOf(askingToolName, proxy.Drop("required")), proxy.Around(proxy.MCPPath, a.overhear))(next)
	},
}

const askingToolName = "ask_me"

// whenAsked is the hint of the checks that read any answer.
var whenAsked = &Hint{
	Text:   "Switch `asking-tool` on, connect anew, and call `ask_me` with a `topic`.",
	Quirks: []*Quirk{askingTool}, Tool: askingToolName, Arguments: mcp.Object{"topic": "time"},
}

// asker keeps what a legacy session needs for asking.
type asker struct {
	// openings holds the initialize of each session, with the revision that was agreed.
	openings proxy.Memory[proxy.Body]
	// waiting is told when the request with that id has its response.
	waiting proxy.Memory[chan struct{}]
}

func (a *asker) overhear(r *proxy.Request, next proxy.Server) *proxy.Response {
	if answered, ours := a.waiting.Get(r.Body.Text("id")); ours && r.RPCMethod() == "" {
		select {
		case answered <- struct{}{}:
		default:
		}
		return proxy.Bare(http.StatusAccepted)
	}
	answer := next(r.Copy())
	if r.RPCMethod() == "initialize" {
		agreed := r.Body.Get("params").With(answer.Body.Text("result", "protocolVersion"), "protocolVersion")
		a.openings.Put(answer.Header.Get(mcp.HeaderSession), agreed)
	}
	return answer
}

func (a *asker) call(r *proxy.Request) *proxy.Response {
	done := proxy.RPCResult(r, proxy.Object{"content": proxy.TextContent("There is nothing more to ask.")})
	if r.Modern() {
		inputs := declaredInputs(testserver.Rev20260728, capabilitiesIn(r.Body.Get("params", "_meta", mcp.MetaCapabilities)))
		if len(inputs) == 0 || r.Body.Has("params", "requestState") || r.Body.Has("params", "inputResponses") {
			return done
		}
		return proxy.RPCResult(r, requiringInput(rand.Text(), inputs...))
	}
	opened, _ := a.openings.Get(r.Header.Get(mcp.HeaderSession))
	stream := proxy.Typed(http.StatusOK, mcp.MediaStream, nil)
	stream.Events = func(yield func(string) bool) {
		send := func(message proxy.Body) bool { return yield("data: " + string(message) + "\n\n") }
		for _, input := range declaredInputs(opened.Text("protocolVersion"), capabilitiesIn(opened.Get("capabilities"))) {
			request, id, answered := testserver.Notification(input.Method, input.Params), rand.Text(), make(chan struct{}, 1)
			a.waiting.Put(id, answered)
			if !send(proxy.Encode(request).With(id, "id")) {
				return
			}
			select {
			case <-answered:
			case <-r.Context().Done():
				return
			}
		}
		send(done.Body)
	}
	return stream
}

// capabilitiesIn keeps the names of capabilities and of their members.
func capabilitiesIn(declared proxy.Body) testserver.Object {
	capabilities := testserver.Object{}
	for name, members := range decode[map[string]testserver.Object](declared) {
		if members != nil {
			capabilities[name] = members
		}
	}
	return capabilities
}
