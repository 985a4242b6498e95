package protocol

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
)

func toolAnnotations(p *probe) {
	definitions := map[string]jsontext.Value{}
	for _, tool := range p.tools() {
		definitions[tool.Name] = tool.raw
	}
	p.everyTool("a title and three explicit hints", func(tool mcp.Tool) []string {
		definition := definitions[tool.Name]
		var lacking []string
		if strings.TrimSpace(shape.Text(definition, "title")+shape.Text(definition, "annotations", "title")) == "" {
			lacking = append(lacking, "title")
		}
		for _, hint := range []string{"readOnlyHint", "destructiveHint", "openWorldHint"} {
			if kind := shape.Member(definition, "annotations", hint).Kind(); kind != 't' && kind != 'f' {
				lacking = append(lacking, hint)
			}
		}
		if lacking == nil {
			return nil
		}
		return []string{"no " + strings.Join(lacking, ", ")}
	})
}
