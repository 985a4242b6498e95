package shape_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
)

func TestEnvelope(t *testing.T) {
	for message, want := range map[string]string{
		`{"jsonrpc":"2.0","id":0,"result":{},"extra":1}`:                 "",
		`{"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"m"}}`:  "",
		`{"jsonrpc":"2.0","method":"notifications/message","params":{}}`: "",
		`{"jsonrpc":"1.0","id":1,"result":{}}`:                           `message.jsonrpc is "1.0", not "2.0"`,
		`{"jsonrpc":"2.0","id":1}`:                                       "message.result is missing",
		`{"jsonrpc":"2.0","id":null,"result":{}}`:                        "message.id is null, not a string or an integer",
		`{"jsonrpc":"2.0","id":1,"result":{},"error":null}`:              "the message has both result and error",
		`{"jsonrpc":"2.0","id":1,"error":{"code":"-1","message":"m"}}`:   `message.error.code is "-1", not an integer`,
		`{"jsonrpc":"2.0","id":1,"result":{"latin-1":"` + "\xe9" + `"}}`: "the message is not UTF-8",
	} {
		if got := fmt.Sprint(shape.Envelope(jsontext.Value(message))); got != "["+want+"]" {
			t.Errorf("%s: got %s, want [%s]", message, got, want)
		}
	}
}

func TestResult(t *testing.T) {
	const a, b, c, d = mcp.Rev20250326, mcp.Rev20250618, mcp.Rev20251125, mcp.Rev20260728
	const link = `{"content":[{"type":"resource_link","uri":"a:b","name":"n"}]}`
	for _, test := range []struct {
		revision             mcp.Revision
		method, result, want string
	}{
		{a, "tools/call", link, `result.content[0].type is "resource_link", not "text" or "image" or "audio" or "resource"`},
		{b, "tools/call", link, ""},
		{b, "tools/call", `{"content":[{"text":"t"}]}`, "result.content[0].type is missing"},
		{b, "tools/call", `{"content":[{"type":"image","data":""}]}`, "result.content[0].mimeType is missing"},
		{c, "tools/call", `{"task":{"taskId":"1","status":"working","createdAt":"","lastUpdatedAt":""}}`, "result.task.ttl is missing"},
		{d, "tools/call", `{"resultType":"input_required","requestState":1}`, "result.requestState is 1, not a string"},
		{d, "tools/call", `{"resultType":"task"}`, ""},
		{c, "prompts/get", `{"messages":[{"role":"user","content":[]}]}`, "result.messages[0].content is an array, not an object"},
		{c, "resources/read", `{"contents":[{"uri":"a:b","blob":1}]}`, "result.contents[0].text is missing"},
		{b, "elicitation/create", `{"action":"accept","content":{"share":0.5}}`, ""},
		{d, "elicitation/create", `{"action":"accept","content":{"share":0.5}}`, ""},
		{c, "ping", ` [] `, "result is an array, not an object"},
		{c, "ping", `{`, "result is not JSON"},
	} {
		if got := fmt.Sprint(shape.Result(test.revision, test.method, jsontext.Value(test.result))); got != "["+test.want+"]" {
			t.Errorf("%s in %s: got %s, want [%s]", test.result, test.revision, got, test.want)
		}
	}
}

func TestParams(t *testing.T) {
	g := NewWithT(t)
	for _, revision := range mcp.Revisions() {
		g.Expect(shape.Params(revision, "notifications/progress", nil)).To(ConsistOf("params is missing"))
		g.Expect(shape.Params(revision, "notifications/tools/list_changed", nil)).To(BeEmpty())
		g.Expect(shape.Params(revision, "vendor/own", jsontext.Value(`1`))).To(BeEmpty())
		g.Expect(shape.Params(revision, "tools/call", jsontext.Value(`{"name":"n","_meta":{"progressToken":null}}`))).
			To(ContainElement("params._meta.progressToken is null, not a string or an integer"))
		g.Expect(shape.Params(revision, "sampling/createMessage", jsontext.Value(`{"messages":[]}`))).
			To(ConsistOf("params.maxTokens is missing"))
		g.Expect(shape.ServerRequest.Has(revision, "roots/list")).To(Equal(!revision.Modern()))
		g.Expect(shape.InputRequest.Has(revision, "roots/list")).To(Equal(revision.Modern()))
		g.Expect(shape.ClientNotification.Has(revision, "notifications/cancelled")).To(BeTrue())
	}
}

func TestALargeResultCostsLittleMemoryAndGivesFewFaults(t *testing.T) {
	zeros := "[" + strings.Repeat("0,", 2<<20) + "0]"
	result := jsontext.Value(`{"structuredContent":{"a":` + zeros + `},"content":` + zeros + `,"isError":0}`)
	shape.Result(mcp.Rev20251125, "ping", jsontext.Value(`{}`))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	faults := shape.Result(mcp.Rev20251125, "tools/call", result)
	runtime.ReadMemStats(&after)
	g := NewWithT(t)
	g.Expect(faults).To(HaveLen(4))
	g.Expect(faults[3]).To(Equal("result.isError is 0, not a boolean"))
	g.Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 2*len(result)))
}
