package clientcheck

import (
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:        "client.content.types",
	Completes: []*Situation{everyBlock, structuredArray},
	Flaws: []Flaw{
		{
			Name: "knows-no-audio", Summary: "fails on a result with an audio block",
			Wrap: chokesOn(func(message proxy.Body) bool {
				return slices.ContainsFunc(message.Items("result", "content"), func(block proxy.Body) bool { return block.Text("type") == "audio" })
			}),
			In: []*Situation{everyBlock},
		},
		{
			Name: "needs-structured-object", Summary: "fails on structured content that is an array",
			Wrap: chokesOn(func(message proxy.Body) bool { return message.Items("result", "structuredContent") != nil }),
			In:   []*Situation{structuredArray},
		},
	},
})

const (
	onePixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
	silence  = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA="
)

var everyBlock = &Situation{
	Name: "every-block", Summary: "answers the call with a block of each type that the revision has",
	After: streamedCall, EachEra: true,
	Call: func(c *testserver.Call) (testserver.Object, error) {
		blocks := []testserver.Object{
			{"type": "text", "text": "Done.", "annotations": testserver.Object{"audience": []string{"user"}, "priority": 0.5}},
			{"type": "image", "data": onePixel, "mimeType": "image/png"},
			{"type": "audio", "data": silence, "mimeType": "audio/wav"},
			{"type": "resource", "resource": testserver.Object{"uri": "test://embedded/text", "text": "A text."}},
			{"type": "resource", "resource": testserver.Object{"uri": "test://embedded/blob", "blob": onePixel, "mimeType": "image/png"}},
		}
		if c.Revision >= testserver.Rev20250618 {
			blocks = append(blocks, testserver.Object{"type": "resource_link", "uri": "test://linked", "name": "linked"})
		}
		return testserver.Content(blocks...), nil
	},
}

var structuredArray = &Situation{
	Name: "structured-array", Summary: "answers the call with an array as `structuredContent`",
	After: streamedCall, Since: mcp.Rev20260728,
	Call: func(*testserver.Call) (testserver.Object, error) { return testserver.Structured([]int{1, 2, 3}), nil },
}
