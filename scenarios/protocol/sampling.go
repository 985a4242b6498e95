package protocol

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
)

func sampling(s *suite) {
	s.watch("mcp.sampling.request", "sends well-formed sampling requests", samplingRequests, callWithCapabilities)
	s.watch("mcp.sampling.context", "does not ask for the context of servers", samplingContext, callWithCapabilities)
	s.watch("mcp.sampling.tool-results", "answers each tool use of the model", samplingToolResults, callWithCapabilities)
	s.watch("mcp.sampling.tools", "offers tools only to a client that takes them", samplingTools, callWithoutCapabilities)
}

func samplingRequests(p *probe, log traffic) int {
	var found findings
	requests := log.inputRequests(sampleMethod)
	for _, request := range requests {
		found.breach(request.event.Record, prefixed(request.origin(), shape.Params(p.revision, sampleMethod, request.Params))...)
	}
	found.report(p, "sampling requests that fit the schema of "+string(p.revision))
	return len(requests)
}

func samplingContext(p *probe, log traffic) int {
	var found findings
	requests := log.inputRequests(sampleMethod)
	for _, request := range requests {
		include := shape.Text(request.Params, "includeContext")
		if (include == "thisServer" || include == "allServers") && request.declared("context") == nil {
			found.breach(request.event.Record, request.origin()+": includeContext "+include)
		}
	}
	found.report(p, "no includeContext but none, since the client did not declare sampling.context")
	return len(requests)
}

func offersTools(m mcp.Message) bool {
	return m.Method == sampleMethod && (m.Param("tools").Kind() == '[' || m.Param("toolChoice").Kind() == '{')
}

func samplingTools(p *probe, _ traffic) (seen int) {
	p.skipIfIgnored(sampleMethod)
	p.callAgainDeclaring("plain sampling", "sampling", mcp.Object{}, offersTools)
	var found findings
	for _, request := range p.traffic().inputRequests(sampleMethod) {
		if !offersTools(request.Message) {
			continue
		}
		if seen++; request.declared() != nil && request.declared("tools") == nil {
			found.breach(request.event.Record, request.origin()+": tools, to a client without sampling.tools")
		}
	}
	found.report(p, "tools and toolChoice only for a client with sampling.tools")
	return seen
}

// turn is what one sampling message holds: the ids of tool uses and of tool results, and whether anything else.
type turn struct {
	role          string
	uses, results []string
	mixed         bool
}

func turnsOf(params jsontext.Value) (turns []turn) {
	for _, message := range shape.Items(shape.Member(params, "messages")) {
		t, content := turn{role: shape.Text(message, "role")}, shape.Member(message, "content")
		if content.Kind() == '{' {
			t.add(content)
		}
		for _, block := range shape.Items(content) {
			t.add(block)
		}
		turns = append(turns, t)
	}
	return turns
}

func (t *turn) add(block jsontext.Value) {
	switch shape.Text(block, "type") {
	case "tool_result":
		t.results = append(t.results, shape.Text(block, "toolUseId"))
		return
	case "tool_use":
		t.uses = append(t.uses, shape.Text(block, "id"))
	}
	t.mixed = true
}

func usesTools(params jsontext.Value) bool {
	return slices.ContainsFunc(turnsOf(params), func(t turn) bool { return t.uses != nil || t.results != nil })
}

func samplingToolResults(p *probe, log traffic) (seen int) {
	var found findings
	for _, request := range log.inputRequests(sampleMethod) {
		if usesTools(request.Params) {
			seen++
			found.breach(request.event.Record, prefixed(request.origin(), unbalanced(turnsOf(request.Params)))...)
		}
	}
	found.report(p, "after tool uses, a message of the user with their results and nothing else")
	return seen
}

func unbalanced(turns []turn) (faults []string) {
	var open []string
	// The empty turn at the end finds uses in the last message.
	for i, t := range append(turns, turn{}) {
		switch {
		case !sameSet(open, t.results):
			faults = append(faults, fmt.Sprintf("messages[%d] has results for %.40q, after the uses %.40q", i, t.results, open))
		case t.results != nil && t.mixed:
			faults = append(faults, fmt.Sprintf("messages[%d] mixes tool results with other content", i))
		case t.results != nil && t.role != "user":
			faults = append(faults, fmt.Sprintf("messages[%d] has tool results, and the role %s", i, quoted(t.role)))
		}
		open = t.uses
	}
	return faults
}
