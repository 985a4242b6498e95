package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID: "client.header.refresh", HTTP: true,
	Situations: []*Situation{annotationAdded},
	Judge:      refreshesHeaders,
	Flaws: []Flaw{{
		Name: "keeps-old-schema", Summary: "takes -32020 for an error like any other",
		Wrap: proxy.Recode(mcp.CodeHeaderMismatch, testserver.InternalError),
	}},
})

var annotationAdded = &Situation{
	Name: "annotation-added", Summary: "adds `x-mcp-header` to a tool just as it is called, and so answers with -32020",
	After: streamedCall, HTTP: true,
	TestServer: testserver.All(addRegionTool(false), testserver.Incoming(func(c *testserver.Call, next func()) {
		if c.Params.Text("name") == regionTool {
			c.Server.Change(func(listed *testserver.Catalogue) { listed.Tool(regionTool).Input = regionSchema(true) })
		}
		next()
	})),
	Call: func(*testserver.Call) (testserver.Object, error) {
		return withNext(testserver.Object{}, toolCall(regionTool, proxy.Object{"region": "eu-west"})), nil
	},
}

func refreshesHeaders(j *judge) {
	const want = "tools/list, and then the call again with " + regionHeader
	calls := j.regionCalls()
	if len(calls) == 0 || !calls[0].askedForCorrection() {
		return
	}
	if retry := calls.first((*exchange).succeeded); retry != nil {
		j.pass(calls[0], retry)
	} else if j.Whole {
		j.broken(want, "a client that "+j.Outcome, calls[0], calls.last(always))
	}
}
