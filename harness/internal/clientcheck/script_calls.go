package clientcheck

import (
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

const (
	// patience is how long the server waits for what a client does at once. Only a faulty one sits it out.
	patience = 5 * time.Second
	// moment gives a client the time to do what it should not, before it gets its result and exits.
	moment = 250 * time.Millisecond
)

// streamedCall is the control of the situations on the test server, so that a client which cannot
// work with that at all is not blamed for each of them.
var streamedCall = &Situation{
	Name: "streamed-call", Summary: "answers the call in an event stream, and all else in JSON",
	Call: func(c *testserver.Call) (testserver.Object, error) {
		c.Stream.Open()
		return callDone(c)
	},
}

func callDone(*testserver.Call) (testserver.Object, error) { return testserver.Textf("Done."), nil }

// doneAfter ends a call after a pause, with its stream open.
func doneAfter(pause time.Duration, c *testserver.Call) (testserver.Object, error) {
	c.Stream.Open()
	if err := c.Sleep(pause); err != nil {
		return nil, err
	}
	return callDone(c)
}

// responds sends a request, and reports whether the client responds in time. The judge reads how.
func responds(c *testserver.Call, method string, params testserver.Object) bool {
	responded := make(chan struct{})
	go func() {
		_, _ = c.Request(method, params)
		close(responded)
	}()
	select {
	case <-responded:
		return true
	case <-time.After(patience):
		return false
	}
}

// serverRequest builds a request whose response the server does not wait for.
func serverRequest(id, method string, params testserver.Object) testserver.Object {
	request := testserver.Notification(method, params)
	request["id"] = id
	return request
}

// logLine is the params of notifications/message.
func logLine(text string) testserver.Object { return testserver.Object{"level": "info", "data": text} }

// inputParams has the simplest request for each feature of a client.
var inputParams = map[string]testserver.Object{
	testserver.ListRoots: {},
	testserver.Sample:    {"messages": []testserver.Object{{"role": "user", "content": testserver.TextBlock("Say hello.")}}, "maxTokens": 10},
	testserver.Elicit: {
		"message":         "May the call go on?",
		"requestedSchema": testserver.Schema(testserver.Object{"note": testserver.Object{"type": "string"}}),
	},
}

// featureOf is the capability that a method belongs to.
func featureOf(method string) string {
	feature, _, _ := strings.Cut(method, "/")
	return feature
}

// inputMethods lists those of the call's revision that the client has declared, or has not.
func inputMethods(c *testserver.Call, declared bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(inputParams)), func(method string) bool {
		return c.Capabilities.Has(featureOf(method)) != declared || method == testserver.Elicit && c.Revision < testserver.Rev20250618
	})
}

// plainTool is a tool without arguments.
func plainTool(name string, run testserver.Handler) testserver.Tool {
	return testserver.Tool{Name: name, Description: "A tool of the situation.", ReadOnly: true, Run: run}
}

// withNext is a result that asks for further calls.
func withNext(content testserver.Object, calls ...proxy.Object) testserver.Object {
	content["next"] = calls
	return testserver.Structured(content)
}
