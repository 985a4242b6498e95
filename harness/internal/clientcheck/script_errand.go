package clientcheck

import (
	"strconv"
	"sync"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

// ErrandTool is the tool that a graded client is asked to call. Its result lists under "next"
// the calls to make afterwards.
const ErrandTool = "errand"

var makesNoNextCalls = untested("have it make them", "the client does not make the calls that a result lists under next")

// errandTool offers the tool, whose only argument is optional.
var errandTool = proxy.Join(
	proxy.AddTool(ErrandTool, proxy.Object{"step": proxy.Object{"type": "integer"}}, func(r *proxy.Request) *proxy.Response {
		return asking(r, proxy.Object{})
	}),
	schemaOf(ErrandTool, proxy.Drop("required")),
)

func schemaOf(name string, edit func(schema proxy.Body) proxy.Body) proxy.Wrapper {
	return proxy.EachTool(func(tool proxy.Body) proxy.Body {
		if tool.Text("name") != name {
			return tool
		}
		return tool.With(edit(tool.Get("inputSchema")), "inputSchema")
	})
}

// errandStepOf is the argument of a call of the errand tool, 0 if it has none, and -1 for any other request.
func errandStepOf(r *proxy.Request) int {
	if r.RPCMethod() != "tools/call" || r.Body.Text("params", "name") != ErrandTool {
		return -1
	}
	step, _ := strconv.Atoi(string(r.Body.Get("params", "arguments", "step")))
	return step
}

func toolCall(name string, arguments proxy.Object) proxy.Object {
	return proxy.Object{"name": name, "arguments": arguments}
}

func errandStep(step int) proxy.Object { return toolCall(ErrandTool, proxy.Object{"step": step}) }

// asking answers a call of the errand tool with content, and the calls to make next.
func asking(r *proxy.Request, content proxy.Object, calls ...proxy.Object) *proxy.Response {
	content["next"] = calls
	return proxy.RPCResult(r, proxy.Object{"content": proxy.TextContent(string(proxy.Encode(content))), "structuredContent": content})
}

// atFirst replaces the successful answer to the first step of the errand.
func atFirst(answer func(r *proxy.Request, next proxy.Server) *proxy.Response) proxy.Wrapper {
	return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		usual := next(r.Copy())
		if errandStepOf(r) != 0 || !usual.Body.Has("result") {
			return usual
		}
		return answer(r, next)
	})
}

// then makes the first step of the errand ask for calls.
func then(calls ...proxy.Object) proxy.Wrapper {
	return atFirst(func(r *proxy.Request, _ proxy.Server) *proxy.Response { return asking(r, proxy.Object{}, calls...) })
}

// beforeStep acts once, when a step of the errand first arrives.
func beforeStep(step int, act func(r *proxy.Request, next proxy.Server)) proxy.Wrapper {
	return beforeFirst(func(r *proxy.Request) bool { return errandStepOf(r) == step }, act)
}

// beforeFirst acts once, when the first request that matches arrives.
func beforeFirst(match func(*proxy.Request) bool, act func(r *proxy.Request, next proxy.Server)) proxy.Wrapper {
	return func(next proxy.Server) proxy.Server {
		var once sync.Once
		return func(r *proxy.Request) *proxy.Response {
			if match(r) {
				once.Do(func() { act(r, next) })
			}
			return next(r)
		}
	}
}

// hold keeps back the answer to r for some time, or until the client leaves.
func hold(r *proxy.Request, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-r.Context().Done():
	}
}

// meetingTime is how long the first of two calls waits for a client that may be making them in turn.
const meetingTime = time.Second

// together asks for two calls, and holds back the answer to either until both have arrived.
func together(next proxy.Server) proxy.Server {
	var arrived sync.Map
	met := make(chan struct{})
	meet := sync.OnceFunc(func() { close(met) })
	return then(errandStep(1), errandStep(2))(func(r *proxy.Request) *proxy.Response {
		step, answer := errandStepOf(r), next(r)
		if step < 1 {
			return answer
		}
		arrived.Store(step, true)
		if _, both := arrived.Load(3 - step); both {
			meet()
		}
		select {
		case <-met:
		case <-time.After(meetingTime):
			meet()
		}
		return answer
	})
}

// withLead creates a lead in the client's own session, shows it, and asks for a call about it.
func withLead(call func(lead proxy.Body) proxy.Object) proxy.Wrapper {
	return atFirst(func(r *proxy.Request, next proxy.Server) *proxy.Response {
		use := func(tool string, arguments proxy.Object) proxy.Body {
			own := r.Copy()
			own.Body = r.Body.With(tool, "params", "name").With(arguments, "params", "arguments")
			own.Header.Set(mcp.HeaderName, tool)
			return next(own).Body.Get("result", "structuredContent", "value")
		}
		created := use("lead__create", proxy.Object{"title": "An enquiry", "contact_name": "Sam Sample"})
		lead := use("lead__get", proxy.Object{"id": created.Text("id")})
		return asking(r, proxy.Object{"lead": lead}, call(lead))
	})
}
