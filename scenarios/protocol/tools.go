package protocol

import (
	"errors"
	"fmt"
	"regexp"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

var toolName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,128}$`)

func tools(s *suite) {
	s.each("mcp.tools.capability", "declares the tools capability and lists its tools", func(p *probe) {
		t := p.listed()
		if !p.declares("tools") {
			p.tools()
			p.broken(p.door.Greeting(p.ctx, p.revision), "the capability tools", "tools listed without it")
		}
		for _, page := range t.pages {
			p.require(served(page), "a list, since the capability is declared", page)
		}
	})

	s.each("mcp.tools.input-schema", "gives each tool a valid schema for an object", func(p *probe) {
		p.everySchema(`a valid inputSchema with "type":"object"`, p.checkInputSchema)
	})

	s.each("mcp.tools.names", "gives its tools unique, plain names", func(p *probe) {
		seen := map[string]bool{}
		p.everyTool("unique names of 1 to 128 letters, digits, _, . and -", func(tool mcp.Tool) []string {
			repeated := seen[tool.Name]
			seen[tool.Name] = true
			switch {
			case repeated:
				return []string{"listed twice"}
			case !toolName.MatchString(tool.Name):
				return []string{"not such a name"}
			}
			return nil
		})
	})

	s.each("mcp.tools.bad-cursor", "refuses a cursor that it never issued", func(p *probe) {
		p.tools()
		client := p.shared()
		reply := p.send(client, badCursor(client))
		p.require(hasCode(reply, mcp.CodeInvalidParams), "error -32602", reply)
	})

	s.each("mcp.tools.unknown", "refuses a tool that does not exist", func(p *probe) {
		p.tools()
		client := p.shared()
		reply := p.send(client, client.ToolRequest(unknownTool, nil))
		p.require(reply.Error != nil, "a JSON-RPC error, usually -32602", reply)
	})

	s.each("mcp.header.annotation", "puts x-mcp-header only where it is allowed", func(p *probe) {
		annotated := false
		p.everyTool("valid x-mcp-header annotations", func(tool mcp.Tool) []string {
			headers, err := tool.ParamHeaders()
			annotated = annotated || headers != nil
			return faultOf(err)
		})
		if !annotated {
			harness.Skipf("no tool has an x-mcp-header annotation")
		}
	})
}

// everySchema is everyTool for a check that some schemas are beyond.
func (p *probe) everySchema(want string, check func(mcp.Tool) error) {
	var undecided []string
	p.everyTool(want, func(tool mcp.Tool) []string {
		err := check(tool)
		if errors.Is(err, toolschema.ErrUndecided) {
			undecided = append(undecided, fmt.Sprintf("the schema of %s %v", tool.Name, err))
			return nil
		}
		return faultOf(err)
	})
	if undecided != nil {
		harness.Untested("", "%s", firstFew(undecided))
	}
}

func (p *probe) checkInputSchema(tool mcp.Tool) error {
	if shape.Text(tool.InputSchema, "type") != "object" {
		return errors.New(`its root has no "type":"object"`)
	}
	if p.revision < mcp.Rev20251125 {
		return nil
	}
	return toolschema.Check(tool.InputSchema)
}

func faultOf(err error) []string {
	if err == nil {
		return nil
	}
	return []string{err.Error()}
}
