package protocol

import (
	"maps"
	"regexp"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

const unknownPrompt = "mcpconform_no_such_prompt"

func prompts(s *suite) {
	s.each("mcp.prompts.capability", "declares the prompts capability and lists its prompts", func(p *probe) {
		p.listCapability(promptsList)
	})

	s.each("mcp.prompts.list", "lists prompts that fit the schema", func(p *probe) {
		shapeFindings(p.answered(promptsList).pages).report(p, "prompts that fit the schema")
	})

	s.each("mcp.prompts.unique", "gives its prompts and their arguments unique names", uniquePrompts)

	s.each("mcp.prompts.get", "returns prompts that fit the schema", func(p *probe) {
		gotten := p.successfulPrompts()
		shapeFindings(gotten).report(p, "messages with the role user or assistant, and one content block each")
		harness.Note("prompts checked: %d", len(gotten))
	})

	s.each("mcp.prompts.available", "serves the prompts that it lists", availablePrompts)
	s.each("mcp.prompts.unknown", "refuses a prompt that does not exist", func(p *probe) {
		client := p.after(p.answered(promptsList).pages[0].Reply)
		skipIfUnimplemented(p.gottenPrompts(), "mcp.prompts.available")
		reply := p.refusal(client, "prompts/get", mcp.Object{"name": unknownPrompt})
		p.require(hasCode(reply, mcp.CodeInvalidParams), "error -32602 for an unknown prompt", reply)
	})

	s.each("mcp.prompts.missing-argument", "refuses a prompt without a required argument", func(p *probe) {
		control, name := p.promptWith("a required argument", func(_, required []string) []string { return required })
		params, arguments := withOwnArguments(control.params)
		delete(arguments, name)
		reply := p.refusal(p.after(control.Reply), "prompts/get", params)
		p.require(hasCode(reply, mcp.CodeInvalidParams), "error -32602 for "+quoted(control.subject)+" without "+quoted(name), reply)
	})

	s.each("mcp.prompts.bad-argument", "refuses a prompt argument that is no string", func(p *probe) {
		control, name := p.promptWith("an argument", func(all, _ []string) []string { return all })
		params, arguments := withOwnArguments(control.params)
		arguments[name] = mcp.Object{"mcpconform": true}
		reply := p.refusal(p.scratch(), "prompts/get", params)
		p.require(refused(reply), "an error for "+quoted(control.subject)+" with an object as "+quoted(name), reply)
	})

	s.each("mcp.prompts.stable", "lists the same prompts on every connection", func(p *probe) { p.listStable(promptsList) })
}

func uniquePrompts(p *probe) {
	var found findings
	for _, prompt := range p.entries(promptsList) {
		all, _ := promptArguments(prompt)
		slices.Sort(all)
		for i := 1; i < len(all); i++ {
			if all[i] == all[i-1] {
				found.breach(prompt.record, quoted(prompt.key)+" has the argument "+quoted(all[i])+" twice")
			}
		}
	}
	for _, prompt := range p.listing(promptsList).repeats(true) {
		found.breach(prompt.record, quoted(prompt.key)+" is listed twice")
	}
	found.report(p, "each name once")
}

// blamesClient matches the error of a prompt that wants something which this client has not declared.
var blamesClient = regexp.MustCompile(`(?i)capabilit|elicit|sampling|roots|input.?required|client`)

// mayRefuse reports whether the cause of a prompt's error may lie in the request.
func mayRefuse(a answer) bool {
	_, arguments := withOwnArguments(a.params)
	if a.Error == nil {
		return a.lost == nil && len(arguments) > 0
	}
	return len(arguments) > 0 || a.Error.Code == mcp.CodeInvalidParams || blamesClient.MatchString(a.Error.Message)
}

func availablePrompts(p *probe) {
	p.entries(promptsList)
	var found findings
	for _, a := range p.gottenPrompts() {
		if (a.failed() && !mayRefuse(a)) || unimplemented(p.gottenPrompts()) {
			found.breach(a.Record, quoted(a.subject)+": "+a.String())
		}
	}
	found.report(p, "each listed prompt")
	p.successfulPrompts()
	requireWithinLimits(p.gottenPrompts())
}

// successfulPrompts ends the scenario if no prompt could be had.
func (p *probe) successfulPrompts() []answer {
	p.entries(promptsList)
	gotten := p.completedOf(p.gottenPrompts())
	if len(p.gottenPrompts()) == 0 {
		harness.Inconclusive("no prompt has a name")
	}
	if first := p.gottenPrompts()[0]; len(gotten) == 0 {
		harness.Inconclusive("no prompt could be had with made-up arguments: %s got %s", quoted(first.subject), first)
	}
	return gotten
}

// promptWith returns a prompt that was served, and the first of the arguments that pick returns for it.
func (p *probe) promptWith(what string, pick func(all, required []string) []string) (control answer, argument string) {
	picked := map[string]string{}
	for _, prompt := range p.entries(promptsList) {
		if names := pick(promptArguments(prompt)); names != nil {
			picked[prompt.key] = names[0]
		}
	}
	if len(picked) == 0 {
		harness.Skipf("no prompt has %s", what)
	}
	for _, control = range p.gottenPrompts() {
		if argument = picked[control.subject]; argument != "" && completed(control.Reply) {
			return control, argument
		}
	}
	harness.Inconclusive("no prompt with %s could be had with made-up values", what)
	return control, argument
}

// withOwnArguments copies the params of prompts/get, and returns their arguments for changing.
func withOwnArguments(original mcp.Object) (params, arguments mcp.Object) {
	arguments, _ = original["arguments"].(mcp.Object)
	params, arguments = maps.Clone(original), maps.Clone(arguments)
	params["arguments"] = arguments
	return params, arguments
}
