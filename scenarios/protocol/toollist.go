package protocol

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/shape"
)

// What is read of a list of tools. Decoding takes many times the size of the text.
const (
	maxListedTools = 20_000
	maxToolSize    = 1 << 20
)

// toolList is the server's tools in one revision, and the pages that they came on.
type toolList struct {
	pages []*mcp.Reply
	tools []listedTool
}

type listedTool struct {
	mcp.Tool
	raw  jsontext.Value
	page *mcp.Reply
	// oversized tools have only their name.
	oversized bool
}

func (p *probe) listed() *toolList {
	client := p.door.Shared(p.ctx, p.revision)
	list := memo(p, "tools", func() *toolList {
		pages := p.pages(client)
		list := &toolList{pages: pages, tools: toolsOn(pages)}
		for _, tool := range list.tools {
			p.leaveOut(tool.Name, "none of the selected checks calls tools")
		}
		return list
	})
	for _, page := range list.pages {
		page.Record.Cite(p.ctx)
	}
	return list
}

func (p *probe) leaveOut(tool, reason string) {
	p.target.RecordTool(report.ToolUse{Name: tool, Outcome: report.ToolLeftOut, Reason: reason})
}

func (p *probe) pages(client *mcp.Client) []*mcp.Reply {
	if !p.declares("tools") {
		if reply := p.try(client, client.Request("tools/list", nil), briefly); !served(reply) {
			return []*mcp.Reply{reply}
		}
	}
	pages := p.toolPages(client)
	unavailable(pages[len(pages)-1])
	return pages
}

// toolPages stops where the cursors come round again, which mcp.page.ends reports.
func (p *probe) toolPages(client *mcp.Client) []*mcp.Reply {
	pages, err := client.Pages(p.ctx, "tools/list")
	if !errors.Is(err, mcp.ErrCursorCycle) {
		harness.Try(err)
	}
	return pages
}

// toolsOn keeps what can be read of a malformed tool; mcp.rpc.schema says what is wrong with it.
// It leaves out a tool of an earlier page, which is the subject of mcp.page.ends.
func toolsOn(pages []*mcp.Reply) []listedTool {
	var tools []listedTool
	pageOf := map[string]*mcp.Reply{}
	for _, reply := range pages {
		for _, raw := range shape.Items(shape.Member(reply.Result, "tools")) {
			if raw.Kind() != '{' {
				continue
			}
			if len(tools) == maxListedTools {
				harness.Try(fmt.Errorf("%w of %d tools", wire.ErrTooLarge, maxListedTools))
			}
			tool := listedTool{raw: raw, page: reply, oversized: len(raw) > maxToolSize}
			if tool.Name = shape.Text(raw, "name"); !tool.oversized {
				_ = wire.Decode(raw, &tool.Tool)
			}
			if earlier := pageOf[tool.Name]; earlier == nil || earlier == reply {
				tools, pageOf[tool.Name] = append(tools, tool), reply
			}
		}
	}
	return tools
}

// tools ends the scenario if the server lists none.
func (p *probe) tools() []listedTool {
	list := p.listed()
	switch {
	case len(list.tools) > 0:
	case !p.declares("tools"):
		harness.Undeclared("tools")
	case !served(list.pages[0]):
		harness.Inconclusive("tools/list got %s", list.pages[0])
	default:
		harness.Skipf("the server lists no tools")
	}
	return list.tools
}

// everyTool breaks with the faults of all listed tools.
func (p *probe) everyTool(want string, faults func(mcp.Tool) []string) {
	var all []string
	var page *mcp.Reply
	unread := ""
	for _, tool := range p.tools() {
		if tool.oversized {
			unread = tool.Name
		} else if found := faults(tool.Tool); found != nil {
			if all = append(all, prefixed(tool.Name, found)...); page == nil {
				page = tool.page
			}
		}
	}
	if page != nil {
		p.broken(page, want, all...)
	}
	if unread != "" {
		harness.Untested("", "the definition of %s has more than 1 MiB", unread)
	}
}

// tool finds a tool that a flag names.
func (p *probe) tool(flag, name string) mcp.Tool {
	tools := p.listed().tools
	i := slices.IndexFunc(tools, func(tool listedTool) bool { return tool.Name == name })
	if i < 0 {
		harness.Try(fmt.Errorf("%s names %q, which the server does not list", flag, name))
	}
	return tools[i].Tool
}
