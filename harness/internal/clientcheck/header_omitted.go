package clientcheck

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID: "client.header.omitted", HTTP: true,
	Situations: []*Situation{optionalHeader},
	Judge:      omittedHeaders,
	Flaws: []Flaw{
		{Name: "mirrors-null", Summary: "sends a header for an argument that is null", Wrap: mirrors("null", "null")},
		{Name: "mirrors-absent", Summary: "sends an empty header for an argument that is absent", Wrap: mirrors("", "")},
	},
})

const regionTool, regionHeader = "locate", mcp.HeaderParam + "Region"

func regionSchema(annotated bool) testserver.Object {
	region := testserver.Object{"type": "string"}
	if annotated {
		region["x-mcp-header"] = "Region"
	}
	return testserver.Schema(testserver.Object{"region": region})
}

func addRegionTool(annotated bool) testserver.Option {
	tool := plainTool(regionTool, callDone)
	tool.Input = regionSchema(annotated)
	return testserver.AddTool(tool)
}

// optionalHeader's tool takes null too, which its schema cannot say: an annotated property has one type.
var optionalHeader = &Situation{
	Name: "optional-header", Summary: "asks for calls in which an argument that belongs in a header is absent, and null",
	After: streamedCall, HTTP: true,
	TestServer: testserver.All(addRegionTool(true), testserver.Incoming(func(c *testserver.Call, next func()) {
		c.Arguments().Delete("region")
		next()
	})),
	Call: func(*testserver.Call) (testserver.Object, error) {
		return withNext(testserver.Object{}, toolCall(regionTool, proxy.Object{}), toolCall(regionTool, proxy.Object{"region": nil})), nil
	},
}

func omittedHeaders(j *judge) {
	for _, e := range j.regionCalls() {
		values := e.RequestHeader.Values(regionHeader)
		got := fmt.Sprintf("%s: %s, for the arguments %s", regionHeader, strings.Join(values, ", "), cmp.Or(string(e.Params.Arguments), "{}"))
		j.expect(len(values) == 0, "no "+regionHeader, got, e)
	}
}

// regionCalls skips a client that has made none, although it was asked to.
func (j *judge) regionCalls() exchanges {
	calls := j.exchanges.calling("tools/call").where(func(e *exchange) bool { return e.Params.Name == regionTool })
	if len(calls) == 0 && j.Done {
		j.skip(makesNoNextCalls)
	}
	return calls
}

func mirrors(argument, header string) proxy.Wrapper {
	return onMethod("tools/call", func(r *proxy.Request) {
		if r.Body.Text("params", "name") == regionTool && string(r.Body.Get("params", "arguments", "region")) == argument {
			r.Header.Set(regionHeader, header)
		}
	})
}
