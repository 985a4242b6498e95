package protocol

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

const (
	completeMethod  = "completion/complete"
	mostSuggestions = 100
)

func completion(s *suite) {
	s.each("mcp.completion.capability", "declares the completions capability if it completes", completionCapability)

	s.each("mcp.completion.unsupported", "refuses completion if it does not declare it", func(p *probe) {
		if p.declares("completions") {
			harness.Skipf("the server declares completions")
		}
		reply := p.undeclaredCompletion()
		if firstSuggestion(reply) != "" {
			harness.Skipf("the server completes; see mcp.completion.capability")
		}
		// The status alone, like silence, is the subject of mcp.rpc.unknown-method.
		if conclusive(completeMethod, reply).Raw == nil {
			harness.Inconclusive("%s got %s", completeMethod, reply)
		}
		p.require(hasCode(reply, mcp.CodeMethodNotFound), "error -32601, since completions is not declared", reply)
	})

	s.each("mcp.completion.result", "returns completions that fit the schema", completionResult)
	s.each("mcp.completion.counts", "counts its completions consistently", completionCounts)

	s.each("mcp.completion.bad-ref", "refuses to complete for a prompt that does not exist", func(p *probe) {
		client := p.after(p.successfulCompletions()[0].Reply)
		if p.listing(templatesList).entries != nil {
			unknown := completionOf(templateRef("mcpconform://no-such-template/{name}"), "", "name")
			harness.Note("an unknown template is %s", outcome(p.sendWrong(client, completeMethod, unknown.params)))
		}
		p.needs("prompts")
		reply := p.refusal(client, completeMethod, completionOf(promptRef(unknownPrompt), "", "name").params)
		p.require(hasCode(reply, mcp.CodeInvalidParams), "error -32602 for an unknown prompt", reply)
	})

	s.each("mcp.completion.bad-input", "refuses to complete without ref or argument", func(p *probe) {
		control := p.successfulCompletions()[0]
		client := p.scratch()
		var found findings
		for _, name := range []string{"ref", "argument"} {
			params := maps.Clone(control.params)
			delete(params, name)
			switch reply := p.refusal(client, completeMethod, params); {
			case served(reply):
				found.breach(reply.Record, "without "+name+": "+reply.String())
			case !hasCode(reply, mcp.CodeInvalidParams):
				found.doubt(reply.Record, "without "+name+": "+reply.String())
			}
		}
		found.report(p, "error -32602")
	})
}

// undeclaredCompletion asks a server without the capability for one completion.
func (p *probe) undeclaredCompletion() *mcp.Reply {
	reply := memo(p, "undeclared completion", func() *mcp.Reply {
		questions := append(p.completable(), completionOf(promptRef(unknownPrompt), "", "name"))
		return p.sendUndeclared(completeMethod, questions[0].params)
	})
	reply.Record.Cite(p.ctx)
	return reply
}

func completionCapability(p *probe) {
	if !p.declares("completions") {
		if reply := p.undeclaredCompletion(); firstSuggestion(reply) != "" {
			p.broken(reply, "the capability completions", "values suggested without it")
		}
		harness.Undeclared("completions")
	}
	if answers := p.completions(); len(p.completedOf(answers)) == 0 && unimplemented(answers) {
		p.warn(answers[0].Reply, "completions, since the capability is declared", answers[0].String())
	}
}

// successfulCompletions ends the scenario if nothing could be completed.
func (p *probe) successfulCompletions() []answer {
	p.needs("completions")
	answers := p.completedOf(p.completions())
	switch {
	case len(p.completions()) == 0:
		harness.Skipf("no prompt has an argument, and no template a variable")
	case len(answers) == 0:
		harness.Inconclusive("nothing could be completed: %s got %s", quoted(p.completions()[0].subject), p.completions()[0])
	}
	return answers
}

func suggestionCount(a answer) (count int) {
	for range shape.Items(shape.Member(a.Result, "completion", "values")) {
		count++
	}
	return count
}

func completionResult(p *probe) {
	answers := p.successfulCompletions()
	found := shapeFindings(answers)
	for _, a := range answers {
		// The older schemas give the limit only in words.
		if count := suggestionCount(a); count > mostSuggestions && !p.revision.Modern() {
			found.breach(a.Record, fmt.Sprintf("%s: %d values", a.subject, count))
		}
	}
	found.report(p, "a completion that fits the schema, with at most 100 values")
	if p.revision >= mcp.Rev20250618 {
		client, params := p.after(answers[0].Reply), maps.Clone(answers[0].params)
		params["context"] = mcp.Object{"arguments": mcp.Object{}}
		reply := conclusive(completeMethod, p.send(client, client.Request(completeMethod, params)))
		p.require(served(reply), "a completion for a request with context.arguments", reply)
	}
}

func completionCounts(p *probe) {
	var found findings
	counted := slices.DeleteFunc(p.successfulCompletions(), func(a answer) bool {
		return shape.Member(a.Result, "completion", "total").Kind() != '0'
	})
	if len(counted) == 0 {
		harness.Skipf("no completion has a total")
	}
	for _, a := range counted {
		total, _ := strconv.ParseFloat(string(shape.Member(a.Result, "completion", "total")), 64)
		count, hasMore := float64(suggestionCount(a)), shape.Member(a.Result, "completion", "hasMore")
		got := fmt.Sprintf("%s: %v values, total %v", a.subject, count, total)
		switch {
		case total < count:
			found.breach(a.Record, got)
		case hasMore.Kind() == 't' && total == count, hasMore.Kind() == 'f' && total > count:
			found.breach(a.Record, got+", hasMore "+string(hasMore))
		}
	}
	found.report(p, "total and hasMore that agree with the values")
}
