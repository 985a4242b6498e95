package planted

import (
	"slices"

	"example.com/mcpconform/harness/internal/testserver"
)

// featureFaults are about metadata, content, resources, prompts, completion, paging and MCP Apps.
var featureFaults = slices.Concat(resourceFaults, promptFaults, pagingFaults, contentFaults, metadataFaults, toolFaults, appFaults)

var (
	sinceJune25 = []string{testserver.Rev20250618, testserver.Rev20251125, testserver.Rev20260728}
	sinceNov25  = []string{testserver.Rev20251125, testserver.Rev20260728}
)

// beside returns the checks that could report the same defect again, with those of the schema as a whole.
func beside(ids ...string) []string { return append(ids, "mcp.rpc.schema") }

// entries changes each item of an array in the results of a method.
func entries(method, member string, edit func(entry object)) testserver.Option {
	return testserver.Results(func(_ *call, result object) {
		for _, entry := range result.Objects(member) {
			edit(entry)
		}
	}, method)
}

// recoded changes the code of a method's errors, but for those about headers.
func recoded(method string, code int) testserver.Option {
	return testserver.Errors(func(m *message) {
		if m.Body.Number("error", "code") != testserver.HeaderMismatch {
			m.Body.Set(code, "error", "code")
		}
	}, method)
}

// withoutResources takes the interface of the tool that has one too.
func withoutResources(c *config) {
	c.Tool(appTool).Extra = nil
	c.Apply(testserver.Without("resources"))
}

// insteadOfErrors answers with a result wherever the method would refuse.
func insteadOfErrors(method string, result object) testserver.Option {
	return testserver.Method(method, func(c *call, next handler) (object, error) {
		if usual, err := next(c); err == nil {
			return usual, nil
		}
		return result, nil
	})
}

// unimplemented takes a method away, and leaves its capability.
func unimplemented(method string) testserver.Option {
	return func(c *config) { delete(c.Methods, method) }
}

// undeclared takes a capability out of the handshake, and leaves the feature.
func undeclared(capability string) testserver.Option {
	return testserver.Declared(func(capabilities object) { capabilities.Delete(capability) })
}

// withTool adds a read-only tool. Unless it has a Run, it returns the blocks.
func withTool(tool testserver.Tool, blocks ...object) testserver.Option {
	tool.Name, tool.Description, tool.ReadOnly = "extra", "Stands beside the standard tools.", true
	if tool.Run == nil {
		tool.Run = func(*call) (object, error) { return testserver.Content(blocks...), nil }
	}
	return testserver.AddTool(tool)
}

// returning adds a read-only tool that returns the blocks.
func returning(blocks ...object) testserver.Option { return withTool(testserver.Tool{}, blocks...) }

// prompting adds a prompt with a message for each block.
func prompting(blocks ...object) testserver.Option {
	return testserver.AddPrompt(testserver.Prompt{
		Name: "extra", Get: func(*call) (object, error) { return testserver.Messages(blocks...), nil },
	})
}
