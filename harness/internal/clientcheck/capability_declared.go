package clientcheck

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.capability.declared",
	Situations: []*Situation{pinged, undeclaredInput},
	Judge:      servesOnlyDeclared,
	Untested:   inapplicable("the client was asked for no feature that it has not declared"),
	Flaws: []Flaw{{
		Name: "serves-undeclared", Summary: "serves roots, sampling and elicitation without declaring them",
		Client: func(example contract.Client) contract.Client {
			return func(ctx context.Context, errand contract.Errand) error {
				errand.Script.Withhold = nil
				return example(ctx, errand)
			}
		},
		Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
			if r.Modern() {
				r.Body = r.Body.With(proxy.Object{}, "params", "_meta", mcp.MetaCapabilities)
			} else if r.RPCMethod() == "initialize" {
				r.Body = r.Body.With(proxy.Object{}, "params", "capabilities")
			}
		}),
	}},
})

// undeclaredInput keys each input request by its method.
var undeclaredInput = &Situation{
	Name: "undeclared-input", Summary: "answers the call with `input_required`, for each feature that the client has not declared",
	After: streamedCall, Since: mcp.Rev20260728, Withhold: pinged.Withhold,
	Call: func(c *testserver.Call) (testserver.Object, error) {
		requests := testserver.Object{}
		for _, method := range inputMethods(c, false) {
			requests[method] = testserver.Object{"method": method, "params": inputParams[method]}
		}
		if len(requests) == 0 || c.Params.Has("requestState") || c.Params.Has("inputResponses") {
			return callDone(c)
		}
		return testserver.Object{"resultType": mcp.InputRequired, "inputRequests": requests, "requestState": "asked"}, nil
	},
}

func servesOnlyDeclared(j *judge) {
	for _, request := range j.log.received(testserver.ListRoots, testserver.Sample, testserver.Elicit) {
		if answer := request.response; answer != nil {
			j.expectNoService(request.Method, answer.Result, request.exchange, answer.exchange)
		}
	}
	call := j.answeredCall()
	if call == nil {
		return
	}
	for method := range shape.Members(shape.Member(call.response.Result, "inputRequests")) {
		retry := j.log.sent("tools/call").first(func(m *message) bool { return m.Param("inputResponses", method) != nil })
		switch {
		case retry == nil:
			j.refrained(call.exchange)
		// A client may declare a feature on the very request that uses it.
		case shape.Member(retry.capabilities(), featureOf(method)) == nil:
			j.expectNoService(method, retry.Param("inputResponses", method), call.exchange, retry.exchange)
		}
	}
}

// expectNoService takes an empty list of roots, or a form that is turned down, for a way of refusing.
func (j *judge) expectNoService(method string, result jsontext.Value, cited ...*exchange) {
	served := shape.Text(result, "action") == "accept" || shape.Member(result, "model") != nil ||
		len(decode[[]jsontext.Value](shape.Member(result, "roots"))) > 0
	j.expect(!served, "a refusal of "+method+", since "+featureOf(method)+" is not declared", string(result), cited...)
}
