package protocol

import (
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/shape"
)

// One defect gives one finding, so the rules about the schema as a whole leave out what a more specific one reports.
func schemas(s *suite) {
	s.watch("mcp.rpc.schema", "sends results that fit the revision's schema", resultShapes)
	s.watch("mcp.rpc.outgoing", "sends notifications and requests that fit the schema", outgoingShapes, useFeatures)
}

// ownRules names the rule that reports the faults in the result of a method, or in its params if the server sends it.
var ownRules = map[string]string{
	"initialize":               "mcp.init.result",
	"server/discover":          "mcp.discover",
	"resources/list":           "mcp.resources.list",
	"resources/templates/list": "mcp.resources.templates",
	"resources/read":           "mcp.resources.read",
	"prompts/list":             "mcp.prompts.list",
	"prompts/get":              "mcp.prompts.get",
	"completion/complete":      "mcp.completion.result",
	"notifications/message":    "mcp.log.message",
	elicitMethod:               "mcp.elicit.request",
	sampleMethod:               "mcp.sampling.request",
}

// claims holds the faults in single members that a rule reports, by how they begin.
var claims = map[string]*regexp.Regexp{
	"mcp.result.type":        regexp.MustCompile(`^result\.resultType `),
	"mcp.cache.fields":       regexp.MustCompile(`^result\.(ttlMs|cacheScope) `),
	"mcp.tools.input-schema": regexp.MustCompile(`^result\.tools\[\d+\]\.inputSchema(\.type)? `),
	"mcp.tools.output-valid": regexp.MustCompile(`^result\.tools\[\d+\]\.outputSchema`),
	"mcp.content.embedded":   regexp.MustCompile(`^result\.(content\[\d+\]|messages\[\d+\]\.content)\.resource[ .]`),
	"mcp.rounds.requests":    regexp.MustCompile(`^result\.inputRequests`),
	"mcp.progress.token":     regexp.MustCompile(`^params\.progressToken `),
	"mcp.listen.id":          regexp.MustCompile(`^params\._meta(\.io\.modelcontextprotocol/subscriptionId| is missing)`),
}

// sharedMember matches a fault in a member that the results of many methods have. A server gets it wrong
// in all of them at once, so mcp.rpc.schema reports it, and not the rule of each method.
var sharedMember = regexp.MustCompile(`^result\.(_meta|nextCursor)\b`)

// binds reports whether a rule applies to the revision.
func (p *probe) binds(id string) bool {
	rule, known := catalogue.Lookup(id)
	return known && slices.Contains(rule.Revisions(), p.revision)
}

// unclaimed returns the faults that no rule about a single member reports, or nil.
func (p *probe) unclaimed(faults []string) (left []string) {
	for _, fault := range faults {
		claimed := false
		for id, member := range claims {
			claimed = claimed || (member.MatchString(fault) && p.binds(id))
		}
		if !claimed {
			left = append(left, fault)
		}
	}
	return left
}

// schemaFaults returns the faults of a result that are for the rule of its method to report, or nil.
func (p *probe) schemaFaults(method string, result jsontext.Value) []string {
	return p.unclaimed(slices.DeleteFunc(shape.Result(p.revision, method, result), sharedMember.MatchString))
}

func resultShapes(p *probe, log traffic) int {
	var found findings
	results := p.sentResults(log)
	// The log lacks the content of large answers, of which these keep the shared members.
	for _, a := range p.featureAnswers() {
		if completed(a.Reply) {
			results = append(results, sentResult{a.method, a.Result, a.Record})
		}
	}
	for _, r := range results {
		faults := p.unclaimed(shape.Result(p.revision, r.method, r.raw))
		// The rule of a method looks only at its complete results.
		if p.binds(ownRules[r.method]) && shape.Text(r.raw, "resultType") != mcp.InputRequired {
			faults = slices.DeleteFunc(faults, func(fault string) bool { return !sharedMember.MatchString(fault) })
		}
		found.breach(r.record, prefixed(r.method, faults)...)
	}
	for _, c := range *p.droppedCalls() {
		found.breach(c.record, prefixed("tools/call", p.unclaimed(c.faults))...)
	}
	found.report(p, "results that fit the schema of "+string(p.revision))
	return len(results)
}

func outgoingShapes(p *probe, log traffic) (seen int) {
	var found findings
	for _, event := range log.ordinary().fromServer() {
		notification := shape.ServerNotification.Has(p.revision, event.Method)
		if !notification && !shape.ServerRequest.Has(p.revision, event.Method) {
			continue
		}
		seen++
		if notification && event.ID != nil {
			found.breach(event.Record, event.Method+": a notification with an id")
		}
		if !p.binds(ownRules[event.Method]) {
			found.breach(event.Record, prefixed(event.Method, p.unclaimed(shape.Params(p.revision, event.Method, event.Params)))...)
		}
	}
	found.report(p, "notifications and requests that fit the schema of "+string(p.revision))
	return seen
}
