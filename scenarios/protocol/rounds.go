package protocol

import (
	"maps"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

func rounds(s *suite) {
	s.late("mcp.rounds.completes", "moves on when it gets its answers", roundsComplete)
	s.late("mcp.rounds.missing", "asks again for an answer that is missing", missingAnswers)
	s.late("mcp.rounds.extra", "ignores answers that it did not ask for", extraAnswers)
	s.late("mcp.rounds.malformed", "refuses answers of the wrong shape", malformedAnswers)
	s.late("mcp.rounds.state-request", "refuses the requestState of another request", stateOfAnotherRequest)
	s.late("mcp.rounds.state-owner", "refuses the requestState of another user", stateOfAnotherUser)
	s.watch("mcp.rounds.methods", "asks for input only in calls, reads and prompts", roundMethods, callWithCapabilities, listWithCapabilities)
	s.watch("mcp.rounds.requests", "sends well-formed inputRequests", roundRequests, callWithCapabilities)
	s.watch("mcp.rounds.declared", "asks only for what the request declared", roundCapabilities, callWithoutCapabilities)
}

func (t traffic) interimResults() traffic {
	return t.results().where(func(e *mcp.Event) bool { return shape.Text(e.Result, "resultType") == mcp.InputRequired })
}

func listWithCapabilities(p *probe) {
	client, methods := p.capable(), []string{"server/discover"}
	for _, capability := range []string{"prompts", "resources"} {
		if p.declares(capability) {
			methods = append(methods, capability+"/list")
		}
	}
	for _, method := range methods {
		p.send(client.Client, client.Request(method, nil))
	}
}

func roundMethods(p *probe, log traffic) int {
	var found findings
	for _, event := range log.interimResults() {
		if !slices.Contains([]string{"tools/call", "prompts/get", "resources/read"}, event.Request.Method) {
			found.breach(event.Record, "input_required for "+event.Request.Method)
		}
	}
	found.report(p, "input_required only for tools/call, prompts/get and resources/read")
	return len(log.results())
}

func roundRequests(p *probe, log traffic) (seen int) {
	var found findings
	for _, event := range log.interimResults() {
		requests, keys := shape.Member(event.Result, "inputRequests"), map[string]bool{}
		if requests == nil {
			continue
		}
		if seen++; requests.Kind() != '{' {
			found.breach(event.Record, "inputRequests is no object")
		}
		for key, request := range shape.Members(requests) {
			switch method := shape.Text(request, "method"); {
			case keys[key]:
				found.breach(event.Record, "the key "+quoted(key)+" twice")
			case !shape.InputRequest.Has(p.revision, method):
				found.breach(event.Record, quoted(key)+" has the method "+quoted(method))
			case method == rootsMethod: // The params of the other two have rules of their own.
				found.breach(event.Record, prefixed(quoted(key), shape.Params(p.revision, method, shape.Member(request, "params")))...)
			}
			keys[key] = true
		}
	}
	found.report(p, "elicitation, sampling and roots requests, each under a key of its own")
	return seen
}

func roundCapabilities(p *probe, _ traffic) int {
	if slices.ContainsFunc(p.calls(), func(c call) bool { return len(c.result.InputRequests) > 0 }) {
		harness.Untested("", "the server asks even a client without any capability, which mcp.meta.capability reports")
	}
	for _, method := range []string{elicitMethod, sampleMethod, rootsMethod} {
		client := p.declaring("no "+method, withoutMember(allCapabilities(p.revision), capabilityFor(method)))
		for _, d := range p.dialogsWhere(func(d dialog) bool { return d.asks(method) }) {
			p.converse(client, d.invocation, declining)
		}
	}
	var found findings
	requests := p.traffic().interimResults().allInputRequests()
	for _, request := range requests {
		if request.undeclared() {
			found.breach(request.event.Record, request.origin()+", for a request without "+capabilityFor(request.Method))
		}
	}
	found.report(p, "error -32021, or only input that this request declared")
	return len(requests)
}

func inputKeys(reply *mcp.Reply) []string {
	return slices.Sorted(maps.Keys(inputRequestsOf(reply.Result)))
}
