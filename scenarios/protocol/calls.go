package protocol

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

func toolCalls(s *suite) {
	s.each("mcp.tools.bad-input", "refuses arguments that break the tool's schema", badInput)
	s.each("mcp.tools.output-schema", "returns structured content that fits the output schema", outputSchema)
	s.each("mcp.tools.text-copy", "repeats structured content as text", textCopy)
}

func spoilable(c call) bool { return toolschema.Spoil(c.tool.InputSchema, c.arguments) != nil }

func hasOutputSchema(tool mcp.Tool) bool { return tool.OutputSchema.Kind() == '{' }

func badInput(p *probe) {
	control, found := p.firstCall(spoilable)
	if !found {
		p.noCall("tool with typed arguments", func(tool mcp.Tool) bool {
			return len(toolschema.Object(shape.Member(tool.InputSchema, "properties"))) > 0
		})
	}
	for _, spoilt := range toolschema.Spoil(control.tool.InputSchema, control.arguments) {
		c := harness.Must(p.call(control.tool, spoilt.Arguments))
		p.require(!c.succeeded(), fmt.Sprintf("a refusal of %s with %s", c.tool.Name, spoilt.How), p.meant(c.reply))
		if !c.result.IsError && p.revision >= mcp.Rev20251125 {
			harness.Note("refused outside the result; isError would let the model correct itself")
		}
	}
}

func outputSchema(p *probe) {
	const fitting = "structuredContent that fits the outputSchema of "
	checked := 0
	var undecided []string
	for _, c := range slices.Concat(p.calls(), p.caseCalls()) {
		if !c.succeeded() || !hasOutputSchema(c.tool) {
			continue
		}
		want := fitting + c.tool.Name
		if c.result.StructuredContent == nil {
			p.broken(c.reply, want, "none")
		}
		switch err := toolschema.Validate(c.tool.OutputSchema, c.result.StructuredContent); {
		case errors.Is(err, toolschema.ErrUndecided):
			undecided = append(undecided, fmt.Sprintf("the result of %s %v", c.tool.Name, err))
		case err != nil:
			p.broken(c.reply, want, err.Error())
		default:
			checked++
		}
	}
	for _, c := range *p.droppedCalls() {
		if !c.succeeded || !hasOutputSchema(c.tool) {
			continue
		}
		if !c.structured {
			p.broken(&mcp.Reply{Record: c.record}, fitting+c.tool.Name, "none")
		}
		undecided = append(undecided, fmt.Sprintf("the result of %s cannot be checked: it has more than 1 MiB", c.tool.Name))
	}
	switch {
	case undecided != nil:
		harness.Untested("", "%s; %d other results fit", firstFew(undecided), checked)
	case checked == 0:
		p.noCall("tool with an output schema", hasOutputSchema)
	}
	harness.Note("tools checked: %d", checked)
}

func textCopy(p *probe) {
	// The specification's own example pairs an array with prose.
	structured := func(c call) bool { return c.result.StructuredContent.Kind() == '{' }
	if _, found := p.firstCall(structured); !found {
		if slices.ContainsFunc(p.calls(), func(c call) bool { return c.succeeded() && hasOutputSchema(c.tool) }) {
			harness.Skipf("no tool returned an object as structured content")
		}
		p.noCall("tool with an output schema", hasOutputSchema)
	}
	for _, c := range slices.Concat(p.calls(), p.caseCalls()) {
		repeats := func(block mcp.Content) bool { return sameJSON(jsontext.Value(block.Text), c.result.StructuredContent) }
		if c.succeeded() && structured(c) && !slices.ContainsFunc(c.result.Content, repeats) {
			p.broken(c.reply, "a text block with the JSON of structuredContent", c.tool.Name+": "+c.result.String())
		}
	}
}

// workingTools cannot blame a server for refusing arguments that were only guessed.
func workingTools(p *probe) {
	calls := slices.DeleteFunc(slices.Clone(p.calls()), call.deferred)
	if _, found := p.firstCall(anyCall); found || slices.ContainsFunc(*p.droppedCalls(), func(c droppedCall) bool { return c.succeeded }) {
		return
	}
	internal := func(c call) bool {
		return hasCode(c.reply, codeInternal) || c.reply.Status >= http.StatusInternalServerError
	}
	unguessed := func(c call) bool {
		return c.reply.Raw != nil && (len(c.arguments) == 0 || p.target.Tools[c.tool.Name] != nil)
	}
	allInternal := len(calls) > 0 && !slices.ContainsFunc(calls, func(c call) bool { return !internal(c) })
	if !allInternal && !slices.ContainsFunc(calls, unguessed) {
		p.noCall("tool", anyTool)
	}
	failures := make([]string, len(calls))
	for i, c := range calls {
		failures[i] = c.tool.Name + ": " + c.String()
	}
	p.broken(calls[0].reply, "at least one call that succeeds", failures...)
}
