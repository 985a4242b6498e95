package protocol

import (
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
)

// step is a request and its reply. The id is nil where the client made it up.
type step struct {
	method string
	id     jsontext.Value
	reply  *mcp.Reply
}

// steps returns a sample of ordinary traffic: the handshake, the lists, the calls and some errors.
// It is made once in each revision, for the many rules that only look at what a server sends.
func (p *probe) steps() []step {
	list, calls := p.listed(), p.calls()
	steps := memo(p, "steps", func() []step {
		client := p.door.Shared(p.ctx, p.revision)
		steps := []step{{method: p.greetingMethod(), reply: client.Greeting}}
		for _, page := range list.pages {
			steps = append(steps, step{method: "tools/list", reply: page})
		}
		for _, c := range calls {
			steps = append(steps, step{method: "tools/call", reply: c.reply})
		}
		for _, request := range p.otherRequests(client) {
			steps = append(steps, step{request.Method, request.ID, p.try(client, request, briefly)})
		}
		return append(steps, p.caseSteps()...)
	})
	for _, s := range steps {
		s.reply.Record.Cite(p.ctx)
	}
	return steps
}

func (p *probe) greetingMethod() string {
	if p.revision.Modern() {
		return "server/discover"
	}
	return "initialize"
}

func (p *probe) otherRequests(client *mcp.Client) []*mcp.Request {
	requests := []*mcp.Request{client.Request(unknownMethod, nil)}
	if !p.revision.Modern() {
		requests = append(requests, client.Request("ping", nil))
	}
	if p.declares("tools") {
		requests = append(requests, client.ToolRequest(unknownTool, nil), badCursor(client))
	}
	return requests
}

func badCursor(client *mcp.Client) *mcp.Request {
	return client.Request("tools/list", mcp.Object{"cursor": "mcpconform-no-such-cursor"})
}

func prefixed(prefix string, lines []string) []string {
	var marked []string
	for _, line := range lines {
		marked = append(marked, prefix+": "+line)
	}
	return marked
}
