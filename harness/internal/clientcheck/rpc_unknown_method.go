package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.rpc.unknown-method",
	Situations: []*Situation{pinged},
	Judge:      unknownMethods,
	Untested:   inconclusive("the client did not answer `ping`, so it was sent no other request"),
	Flaws: []Flaw{
		{
			Name: "accepts-any-method", Summary: "answers a request that it does not know with an empty result",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if r.Body.Has("error") {
					r.Body = r.Body.Without("error").With(proxy.Object{}, "result")
				}
			}),
		},
		{
			Name: "misnames-unknown-method", Summary: "refuses a request that it does not know with -32602",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if r.Body.Has("error") {
					r.Body = r.Body.With(mcp.CodeInvalidParams, "error", "code")
				}
			}),
		},
	},
})

// unknownMethods leaves a result for an undeclared feature to client.capability.declared.
func unknownMethods(j *judge) {
	const want = "error -32601 with the request's id"
	for _, request := range j.log.received(inventedMethod, testserver.ListRoots, testserver.Sample, testserver.Elicit) {
		switch answer := request.response; {
		case answer == nil:
			j.missResponse(want, request)
		case request.Method != inventedMethod:
		case answer.Error == nil:
			j.broken(want, string(answer.Raw), request.exchange, answer.exchange)
		case answer.Error.Code != mcp.CodeMethodNotFound:
			j.warn(want, answer.Error.Error(), request.exchange, answer.exchange)
		default:
			j.pass(request.exchange, answer.exchange)
		}
	}
}
