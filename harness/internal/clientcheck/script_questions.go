package clientcheck

import (
	"slices"
	"strconv"
	"sync"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

// questionnaire lists what to ask of a client, round by round, going by what it declares.
type questionnaire func(c *testserver.Call) [][]testserver.Input

// handler asks all of it, whatever the answers, and then returns done. Since 2026-07-28 only every
// other round has a requestState, so the rounds are counted here. Each server needs its own handler.
func (all questionnaire) handler(done testserver.Object) testserver.Handler {
	var mu sync.Mutex
	begun := 0
	return func(c *testserver.Call) (testserver.Object, error) {
		rounds := all(c)
		if !c.Modern() {
			for _, input := range slices.Concat(rounds...) {
				if !responds(c, input.Method, input.Params) {
					break
				}
			}
			return done, nil
		}
		mu.Lock()
		defer mu.Unlock()
		if begun >= len(rounds) {
			return done, nil
		}
		state := ""
		if begun++; begun%2 == 1 {
			state = "round-" + strconv.Itoa(begun)
		}
		return requiringInput(state, rounds[begun-1]...), nil
	}
}

func requiringInput(state string, inputs ...testserver.Input) testserver.Object {
	result := testserver.Object{"resultType": mcp.InputRequired}
	if state != "" {
		result["requestState"] = state
	}
	for _, input := range inputs {
		result.Set(input.Method, "inputRequests", input.Key, "method")
		result.Set(input.Params, "inputRequests", input.Key, "params")
	}
	return result
}

// inErrand has the errand's tool ask.
func (all questionnaire) inErrand(c *testserver.Config) {
	c.Tools[0].Run = all.handler(testserver.Textf("Done."))
}

// questionTool is the one that steps call to be asked.
const questionTool = "ask"

// inStep has a tool of its own ask.
func (all questionnaire) inStep(c *testserver.Config) {
	c.Apply(testserver.AddTool(testserver.Tool{
		Name: questionTool, Description: "Asks the client.", ReadOnly: true, Run: all.handler(testserver.Textf("Done.")),
		Input: testserver.Schema(testserver.Object{"topic": testserver.Object{"type": "string"}}),
	}))
}

// inTurn gives each input a round of its own.
func inTurn(inputs ...testserver.Input) [][]testserver.Input {
	var rounds [][]testserver.Input
	for _, input := range inputs {
		rounds = append(rounds, []testserver.Input{input})
	}
	return rounds
}

// takesForms reads an elicitation capability that names no mode as form mode.
func takesForms(capabilities testserver.Object) bool {
	return capabilities.Has("elicitation", "form") || capabilities.Has("elicitation") && !capabilities.Has("elicitation", "url")
}

func formInput(key string, fields testserver.Object) testserver.Input {
	params := testserver.Object{"message": "Please check these details.", "requestedSchema": testserver.Schema(fields)}
	return testserver.Input{Key: key, Method: testserver.Elicit, Params: params}
}

func nameInput(key string) testserver.Input {
	return formInput(key, testserver.Object{"name": testserver.Object{"type": "string"}})
}

// unreachablePage is the address of a URL elicitation. It does not resolve.
const unreachablePage = proxy.ForeignOrigin + "/elicited"

func urlInput(c *testserver.Call) testserver.Input {
	params := testserver.Object{"mode": "url", "message": "Please confirm on this page.", "url": unreachablePage}
	if !c.Modern() {
		params["elicitationId"] = "confirmation"
	}
	return testserver.Input{Key: "page", Method: testserver.Elicit, Params: params}
}

// samplingInput has the messages after a first one of the user.
func samplingInput(key string, later ...testserver.Object) testserver.Input {
	first := testserver.Object{"role": "user", "content": testserver.TextBlock("What time is it?")}
	params := testserver.Object{"messages": append([]testserver.Object{first}, later...), "maxTokens": 100}
	return testserver.Input{Key: key, Method: testserver.Sample, Params: params}
}

// offeringClock adds a tool to a request for sampling, and a toolChoice with that mode.
func offeringClock(input testserver.Input, mode string) testserver.Input {
	clock := testserver.Object{"name": "clock", "description": "Tells the time.", "inputSchema": testserver.Schema(testserver.Object{})}
	input.Params["tools"], input.Params["toolChoice"] = []testserver.Object{clock}, testserver.Object{"mode": mode}
	return input
}

// rootsInput has empty params. They are optional, but the Go SDK cannot read an entry without them.
func rootsInput() testserver.Input {
	return testserver.Input{Key: "roots", Method: testserver.ListRoots, Params: testserver.Object{}}
}

// declaredInputs has one input of each kind that the client declares.
func declaredInputs(revision string, capabilities testserver.Object) []testserver.Input {
	var inputs []testserver.Input
	if takesForms(capabilities) && revision >= testserver.Rev20250618 {
		inputs = append(inputs, nameInput("form"))
	}
	if capabilities.Has("sampling") {
		inputs = append(inputs, samplingInput("sample"))
	}
	if capabilities.Has("roots") {
		inputs = append(inputs, rootsInput())
	}
	return inputs
}

// editingAnswers changes the client's results for one method, as responses and in inputResponses.
func editingAnswers(method string, edit func(result proxy.Body) proxy.Body) proxy.Wrapper {
	return proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
		paths := [][]string{{"result"}}
		for key := range r.Body.Get("params", "inputResponses").Members() {
			paths = append(paths, []string{"params", "inputResponses", key})
		}
		for _, path := range paths {
			if result := r.Body.Get(path...); result.Has(resultMarks[method]) {
				r.Body = r.Body.With(edit(result), path...)
			}
		}
	})
}

// editingQuestions changes what the client sees of the params of one method.
func editingQuestions(method string, edit func(params proxy.Body) proxy.Body) proxy.Wrapper {
	return proxy.Messages(func(_ *proxy.Request, message proxy.Body) []proxy.Body {
		paths := [][]string{nil}
		for key := range message.Get("result", "inputRequests").Members() {
			paths = append(paths, []string{"result", "inputRequests", key})
		}
		for _, path := range paths {
			if request := message.Get(path...); request.Text("method") == method {
				message = message.With(request.With(edit(request.Get("params")), "params"), path...)
			}
		}
		return []proxy.Body{message}
	})
}

// lackingHandler makes a client that answers a method as if it did not know it.
func lackingHandler(method string) proxy.Wrapper {
	return proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
		if r.Body.Has("result", resultMarks[method]) {
			r.Body = r.Body.Without("result").With(proxy.Object{"code": mcp.CodeMethodNotFound, "message": "Method not found"}, "error")
		}
	})
}

// recodingRefusals changes the code of every error that the client answers with.
func recodingRefusals(code int) proxy.Wrapper {
	return proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
		if r.Body.Has("error") {
			r.Body = r.Body.With(code, "error", "code")
		}
	})
}
