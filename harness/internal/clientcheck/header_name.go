package clientcheck

import (
	"cmp"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID: "client.header.name", HTTP: true,
	Situations: []*Situation{accentedTool, awkwardNames},
	Judge:      nameHeaders,
	Flaws: []Flaw{
		{
			Name: "raw-name-header", Summary: "puts a name into Mcp-Name as it is",
			Wrap: onMethod("tools/call", func(r *proxy.Request) { r.Header.Set(mcp.HeaderName, r.Body.Text("params", "name")) }),
			In:   []*Situation{accentedTool},
		},
		{
			Name: "unnamed-reads", Summary: "sends no Mcp-Name with a read",
			Wrap: onMethod("resources/read", func(r *proxy.Request) { r.Header.Del(mcp.HeaderName) }), In: []*Situation{awkwardNames},
		},
		{
			Name: "passes-sentinel", Summary: "does not encode a name that looks encoded",
			Wrap: onMethod("prompts/get", func(r *proxy.Request) {
				if name := r.Body.Text("params", "name"); strings.HasPrefix(name, "=?") {
					r.Header.Set(mcp.HeaderName, name)
				}
			}),
			In: []*Situation{awkwardNames},
		},
	},
})

const accentedName = "zażółć"

// accentedTool is not the errand's own, which an official adapter knows under another name.
var accentedTool = &Situation{
	Name: "accented-tool", Summary: "asks for a call of a tool whose name is not ASCII",
	After: streamedCall, HTTP: true, TestServer: testserver.AddTool(plainTool(accentedName, callDone)),
	Call: func(*testserver.Call) (testserver.Object, error) {
		return withNext(testserver.Object{}, toolCall(accentedName, proxy.Object{})), nil
	},
}

var awkwardNames = func() *Situation {
	situation := &Situation{Name: "awkward-names", Summary: "has prompts and resources whose names are plain, padded, not ASCII or seemingly encoded", HTTP: true}
	var options []testserver.Option
	for _, name := range []string{"plain", " padded ", "=?base64?cGxhaW4=?="} {
		situation.Steps = append(situation.Steps, contract.Get(name, nil))
		options = append(options, testserver.AddPrompt(testserver.Prompt{Name: name, Get: func(*testserver.Call) (testserver.Object, error) {
			return testserver.Messages(testserver.TextBlock("Hello.")), nil
		}}))
	}
	for _, uri := range []string{"test://names/plain", "test://names/世界"} {
		situation.Steps = append(situation.Steps, contract.Read(uri))
		options = append(options, testserver.AddResource(testserver.Resource{URI: uri, Name: "named", Text: "Hello."}))
	}
	situation.TestServer = testserver.All(options...)
	return situation
}()

// nameHeaders leaves the plain name of a tool to client.modern.request.
func nameHeaders(j *judge) {
	if j.Situation == accentedTool && j.Done && j.callOf(accentedName) == nil {
		j.skip(makesNoNextCalls)
	}
	for _, m := range j.log.sent("tools/call", "prompts/get", "resources/read") {
		name := cmp.Or(shape.Text(m.Params, "uri"), shape.Text(m.Params, "name"))
		if m.Method != "tools/call" || mcp.HeaderValue(name) != name {
			j.expectHeader(m.exchange, mcp.HeaderName, mcp.HeaderValue(name), mcp.Base64Value(name))
		}
	}
}
