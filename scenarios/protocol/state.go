package protocol

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/toolschema"
)

func state(s *suite) {
	s.each("mcp.tools.stable", "lists the same tools on every connection", stableTools)
	s.each("mcp.state.explicit", "serves any request first on a new connection", firstRequest)
	s.each("mcp.state.handle", "receives a handle that it never issued", unknownHandle)
	s.late("mcp.state.request-state", "refuses a requestState that was altered", alteredState)
}

// fresh returns a client that has sent nothing, on a new TCP connection or to a new process.
func (p *probe) fresh() *mcp.Client {
	if p.overHTTP() {
		p.target.HTTP.CloseIdleConnections()
	}
	return p.door.Dial(p.ctx, p.revision)
}

// stableTools asks the old connection before and after the new one, since the set may change with time.
// The old one has served the calls by then, which may not change its list either.
func stableTools(p *probe) {
	p.tools()
	p.calls()
	list := func(client *mcp.Client) ([]string, *mcp.Reply) {
		pages := p.toolPages(client)
		if last := pages[len(pages)-1]; !served(last) {
			harness.Inconclusive("another tools/list got %s", last)
		}
		return names(toolsOn(pages)), pages[0]
	}
	shared := p.door.Shared(p.ctx, p.revision)
	before, _ := list(shared)
	other, reply := list(p.fresh())
	after, _ := list(shared)
	const want = "the same tools on a new connection"
	got := fmt.Sprintf("%d tools, another set of %d, then %d", len(before), len(other), len(after))
	switch {
	case sameSet(before, after) && !sameSet(before, other):
		p.broken(reply, want, got)
	case !sameSet(before, after):
		p.warn(reply, want, got)
	case !slices.Equal(before, other) || !slices.Equal(before, after):
		p.warn(reply, "the same order each time", "the same tools in another order")
	}
}

func firstRequest(p *probe) {
	p.shared()
	client := p.fresh()
	reply := harness.Must(client.Send(p.ctx, p.ordinary(client)))
	unavailable(reply)
	p.require(served(reply), "a result without server/discover before it", reply)
	if c, found := p.firstCall(anyCall); found {
		client = p.fresh()
		reply = harness.Must(client.Send(p.ctx, p.toolRequest(client, c.tool, c.arguments)))
		unavailable(reply)
		p.require(served(reply), "a result without tools/list before it", reply)
	}
}

var handleName = regexp.MustCompile(`(?i:^id|_id|handle)$|[a-z]Id$`)

func unknownHandle(p *probe) {
	for _, tool := range p.tools() {
		if !tool.Annotations.ReadOnlyHint {
			continue
		}
		arguments := toolschema.Arguments(tool.InputSchema)
		for _, name := range slices.Sorted(maps.Keys(arguments)) {
			if _, isText := arguments[name].(string); !isText || !handleName.MatchString(name) {
				continue
			}
			c := harness.Must(p.call(tool.Tool, arguments))
			how := outcome(c.reply)
			if c.result.IsError {
				how = "refused with isError, which a model can recover from"
			}
			harness.Note("a made-up %s for %s is %s", name, tool.Name, how)
			return
		}
	}
	harness.Skipf("no read-only tool requires a handle")
}

func alteredState(p *probe) {
	calls := p.calls()
	i := slices.IndexFunc(calls, func(c call) bool { return c.result.RequestState != nil && *c.result.RequestState != "" })
	if i < 0 {
		alteredStateOfDialog(p)
		return
	}
	client := p.door.Shared(p.ctx, p.revision)
	retry := func(state string) (*mcp.Reply, bool) {
		request := p.toolRequest(client, calls[i].tool, calls[i].arguments)
		request.Params["requestState"] = state
		reply := harness.Must(client.Send(p.ctx, request))
		result := toolResult(reply.Result)
		return reply, served(reply) && !result.IsError && result.ResultType != mcp.InputRequired
	}
	// The altered state goes first, in case the true one works only once.
	state := *calls[i].result.RequestState
	reply, completed := retry(altered(state))
	if control, ok := retry(state); !ok && !completed {
		harness.Inconclusive("the control, a retry with the true state, got %s", control)
	}
	if completed {
		// Whether the state affects access or logic cannot be seen from outside.
		p.warn(reply, "a refusal, unless the state affects neither access nor logic", reply.String())
	}
}

// altered changes a character in the middle, where Base64 has no spare bits.
func altered(state string) string {
	characters := []rune(state)
	middle := &characters[len(characters)/2]
	if *middle == '0' {
		*middle = '1'
	} else {
		*middle = '0'
	}
	return string(characters)
}

func names(tools []listedTool) []string {
	listed := make([]string, len(tools))
	for i, tool := range tools {
		listed[i] = tool.Name
	}
	return listed
}
