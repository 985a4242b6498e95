package protocol

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

func results(s *suite) {
	s.each("mcp.error.reserved", "keeps out of the error codes that MCP reserves", reservedCodes)
	s.each("mcp.error.application", "keeps out of the error codes that JSON-RPC reserves", applicationCodes)

	s.watch("mcp.result.type", "gives every result a resultType",
		eachResult("resultType complete or input_required, or that of an extension which the client declared", resultTypeFault), useFeatures)

	s.watch("mcp.result.server-info", "names itself in every result",
		eachResult(mcp.MetaServerInfo+" in _meta", func(_ *probe, r sentResult) string {
			if info := shape.Member(r.raw, "_meta", mcp.MetaServerInfo); info == nil || info.Kind() == 'n' {
				return "none"
			}
			return ""
		}), useFeatures)

	s.each("mcp.server.no-requests", "sends no requests of its own", func(p *probe) {
		for _, s := range p.allSteps() {
			if i := slices.IndexFunc(s.reply.Messages, p.isServerRequest); i >= 0 {
				p.broken(s.reply, "only responses and notifications", string(s.reply.Messages[i].Raw))
			}
			result := s.reply.Result
			empty := shape.Member(result, "inputRequests").Kind() != '{' && shape.Member(result, "requestState").Kind() != '"'
			p.require(!empty || shape.Text(result, "resultType") != mcp.InputRequired, "inputRequests or requestState with input_required", s.reply)
		}
	})
}

// isServerRequest leaves a notification that has an id to mcp.rpc.outgoing.
func (p *probe) isServerRequest(message mcp.Message) bool {
	return message.IsRequest() && !shape.ServerNotification.Has(p.revision, message.Method)
}

// allSteps returns the ordinary requests about tools and about the other features.
func (p *probe) allSteps() []step {
	steps := slices.Clone(p.steps())
	for _, a := range p.featureAnswers() {
		steps = append(steps, step{method: a.method, reply: a.Reply})
	}
	return steps
}

// sentResult is the result of an ordinary request.
type sentResult struct {
	method string
	raw    jsontext.Value
	record *wire.Entry
}

// sentResults adds to those of the log the steps, since the log lacks the content of large ones.
func (p *probe) sentResults(log traffic) []sentResult {
	var results []sentResult
	for _, s := range p.steps() {
		if served(s.reply) {
			results = append(results, sentResult{s.method, s.reply.Result, s.reply.Record})
		}
	}
	for _, event := range log.results() {
		results = append(results, sentResult{event.Request.Method, event.Result, event.Record})
	}
	return results
}

func eachResult(want string, fault func(*probe, sentResult) string) judge {
	return func(p *probe, log traffic) int {
		var found findings
		results := p.sentResults(log)
		for _, r := range results {
			if got := fault(p, r); got != "" {
				found.breach(r.record, r.method+": "+got)
			}
		}
		found.report(p, want)
		return len(results)
	}
}

// resultTypeFault knows one extension with a type of its own, since our client declares no other.
// A task for a client that did not declare it is the subject of ext.tasks.opt-in.
func resultTypeFault(p *probe, r sentResult) string {
	switch resultType := shape.Text(r.raw, "resultType"); {
	case resultType == "complete", resultType == mcp.InputRequired:
	case resultType == "task" && p.extension(officialPrefix+"tasks") != nil:
	default:
		return "resultType " + quoted(resultType)
	}
	return ""
}

// errorSteps ends the scenario if the server sent no error.
func (p *probe) errorSteps() []step {
	steps := slices.DeleteFunc(p.allSteps(), func(s step) bool { return s.reply.Error == nil })
	if len(steps) == 0 {
		harness.Skipf("the server sent no error")
	}
	return steps
}

func reservedCodes(p *probe) {
	defined := []int{mcp.CodeHeaderMismatch, mcp.CodeMissingCapability, mcp.CodeUnsupportedVersion}
	for _, s := range p.errorSteps() {
		switch code := s.reply.Error.Code; {
		case code > -32000 || code < -32099 || slices.Contains(defined, code):
		case code == codeResourceNotFound && s.method == "resources/read":
			// This is the subject of mcp.resources.missing.
		case code <= -32020 || code == codeResourceNotFound:
			p.broken(s.reply, "no retired code, and none that MCP reserves", s.method+": "+s.reply.String())
		default:
			p.warn(s.reply, "no code from -32000 to -32019", s.method+": "+s.reply.String())
		}
	}
}

func applicationCodes(p *probe) {
	standard := []int{mcp.CodeParse, mcp.CodeInvalidRequest, mcp.CodeMethodNotFound, mcp.CodeInvalidParams, codeInternal}
	for _, s := range p.errorSteps() {
		if code := s.reply.Error.Code; code >= -32768 && code < -32099 && !slices.Contains(standard, code) {
			p.broken(s.reply, "a standard code, or one outside -32768 to -32000", s.method+": "+s.reply.String())
		}
	}
}
