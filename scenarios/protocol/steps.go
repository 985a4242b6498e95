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
	if p.revision.Modern() && p.declares("prompts") {
		requests = append(requests, client.Request("prompts/list", nil))
	}
	if p.revision.Modern() && p.declares("resources") {
		requests = append(requests, client.Request("resources/list", nil), client.Request("resources/templates/list", nil),
			client.Request("resources/read", mcp.Object{"uri": "mcpconform://no-such-resource"}))
	}
	return requests
}

func badCursor(client *mcp.Client) *mcp.Request {
	return client.Request("tools/list", mcp.Object{"cursor": "mcpconform-no-such-cursor"})
}

// everyResult breaks on the first result of the sample that has faults.
func (p *probe) everyResult(want string, faults func(step) []string) {
	for _, s := range p.steps() {
		if !served(s.reply) {
			continue
		}
		if found := faults(s); found != nil {
			p.broken(s.reply, want, prefixed(s.method, found)...)
		}
	}
}

func prefixed(prefix string, lines []string) []string {
	marked := make([]string, len(lines))
	for i, line := range lines {
		marked[i] = prefix + ": " + line
	}
	return marked
}
