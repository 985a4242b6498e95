package protocol

import (
	"fmt"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

// malformation is a change to the text of the ordinary request, and the error that it deserves.
type malformation struct {
	what, old, spoilt string
	code              int
}

// reaction is what a server did with a malformed message.
type reaction struct {
	*mcp.Reply
	exited bool
}

func (r reaction) silent() bool { return r.Status == 0 && r.Raw == nil && !r.exited }

func malformed(p *probe) {
	malformations := []malformation{
		{"broken JSON", `"method":`, `"method"`, mcp.CodeParse},
		{`"jsonrpc":"1.1"`, `"2.0"`, `"1.1"`, mcp.CodeInvalidRequest},
		{"a number as the method", `"method":"` + p.ordinaryMethod() + `"`, `"method":1`, mcp.CodeInvalidRequest},
	}
	for i, got := range p.reactions(p.scratch(), malformations, true) {
		code, reply := malformations[i].code, got.Reply
		want := fmt.Sprintf("error %d for %s", code, malformations[i].what)
		switch {
		case hasCode(reply, code), clientError(reply) && (reply.Error == nil || hasCode(reply, mcp.CodeHeaderMismatch)):
		case reply.Error != nil:
			// A bare 4xx passes, so an error with a less fitting code cannot fail, on either transport.
			p.warn(reply, want, reply.String())
		case got.exited:
			p.warn(reply, want, "the server exited")
		case got.silent():
			p.warn(reply, want, "no response")
		default:
			p.broken(reply, want, reply.String())
		}
	}
}

// reactions sends the messages in turn. With oneWait, a stdio server that ignores them all is waited for once.
func (p *probe) reactions(client *mcp.Client, malformations []malformation, oneWait bool) []reaction {
	var reactions []reaction
	var ignored []*mcp.Request
	for i, m := range malformations {
		if exited(client) {
			client = p.scratch()
		}
		request := p.ordinary(client)
		request.Body = []byte(strings.Replace(string(harness.Must(request.Encode())), m.old, m.spoilt, 1))
		grace := briefly
		if oneWait && i < len(malformations)-1 {
			grace = 0
		}
		reply := p.try(client, request, grace)
		got := reaction{reply, exited(client)}
		if oneWait && i > 0 && (!got.silent() || answersAny(reply, ignored)) {
			// This may be late, and meant for an earlier message. More may follow, so the process is given up.
			*p.scratchProcess() = nil
			return p.reactions(p.scratch(), malformations, false)
		}
		reactions, oneWait = append(reactions, got), oneWait && got.silent()
		ignored = append(ignored, request)
	}
	return reactions
}

func answersAny(reply *mcp.Reply, requests []*mcp.Request) bool {
	return slices.ContainsFunc(requests, func(request *mcp.Request) bool {
		return slices.ContainsFunc(reply.Messages, func(m mcp.Message) bool { return m.Answers(request.ID) })
	})
}
