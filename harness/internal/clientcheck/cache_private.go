package clientcheck

import (
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID: "client.cache.private", HTTP: true,
	Situations: []*Situation{privateRead},
	Judge: func(j *judge) {
		caches, read, call := j.caches(0, 1), j.exchanges.calling("resources/read").first(always), j.exchanges.calling("tools/call").last(always)
		if read != nil && call != nil && call.succeeded() && call.bearer() != read.bearer() {
			j.expectReadAnew(caches, 1, 3, "which is private, under the new access token")
		}
	},
	Flaws: []Flaw{{Name: "caches-across-tokens", Summary: "keeps a private result when its token changes", Wrap: storesByURI}},
})

var privateRead = &Situation{
	Name: "private-read", Summary: "lets the access token expire between two reads of a `private` resource",
	Ways: AnyWay, After: signIn,
	Steps:      []contract.Step{contract.Read(firstURI), contract.Read(firstURI), contract.Call(laterTool, nil), contract.Read(firstURI)},
	TestServer: testserver.All(numberedResource(firstURI, longTTL, "private"), testserver.AddTool(plainTool(laterTool, callDone))),
	Script:     beforeFirst(func(r *proxy.Request) bool { return r.Body.Text("params", "name") == laterTool }, expireTokens),
}
