package protocol

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
)

// How long a stdio server may still answer a probe once it has answered a later request.
const (
	// briefly is for probes where silence is no failure.
	briefly   = 150 * time.Millisecond
	patiently = 2 * time.Second
)

// Names that no server is expected to know.
const (
	unknownMethod = "mcpconform/no-such-method"
	unknownTool   = "mcpconform_no_such_tool"
)

// probe is one running scenario in one revision.
type probe struct {
	*suite
	ctx      context.Context
	revision mcp.Revision
}

func (p *probe) overHTTP() bool { return p.door.Transport == harness.HTTP }

func (p *probe) declares(capability string) bool {
	return p.door.Shared(p.ctx, p.revision).Server.Capabilities[capability].Kind() == '{'
}

func (p *probe) speaksLegacy() bool {
	return slices.ContainsFunc(legacyRevisions(), func(revision mcp.Revision) bool { return p.door.Speaks(p.ctx, revision) })
}

// withHeader sends the ordinary request with one header replaced, or without it if there is no value.
func (p *probe) withHeader(client *mcp.Client, name string, values ...string) *mcp.Reply {
	return p.send(client, setHeader(p.ordinary(client), name, values...))
}

func setHeader(request *mcp.Request, name string, values ...string) *mcp.Request {
	request.Header[http.CanonicalHeaderKey(name)] = values
	return request
}

// send sends a request that must be answered, and so gets the whole time limit.
func (p *probe) send(client *mcp.Client, request *mcp.Request) *mcp.Reply {
	if p.overHTTP() {
		return p.try(client, request, 0)
	}
	return p.try(client, request, p.timeout())
}

// timeout is the wait for an answer on stdio.
func (p *probe) timeout() time.Duration { return cmp.Or(p.target.Command.Timeout, wire.DefaultTimeout) }

func anonymous(message mcp.Message) bool { return message.ID == nil || message.ID.Kind() == 'n' }

// exited reports whether a stdio server has ended.
func exited(client *mcp.Client) bool { return client.Process != nil && client.Process.ExitsWithin(0) }

// require ends the scenario as broken unless the condition holds of the reply.
func (p *probe) require(holds bool, want string, reply *mcp.Reply) {
	if !holds {
		p.broken(reply, want, reply.String())
	}
}

// broken ends the scenario with the reply as its last exchange, wherever that comes from.
func (p *probe) broken(reply *mcp.Reply, want string, got ...string) {
	reply.Record.Cite(p.ctx)
	harness.Broken(want, firstFew(got))
}

func (p *probe) warn(reply *mcp.Reply, want string, got ...string) {
	reply.Record.Cite(p.ctx)
	harness.Warn(want, firstFew(got))
}

// requireError wants one of the JSON-RPC codes, and over HTTP the status too.
func (p *probe) requireError(reply *mcp.Reply, when string, status int, codes ...int) {
	want := fmt.Sprint("error ", codes[0], " for ", when)
	if p.overHTTP() {
		want = fmt.Sprint(status, " with ", want)
	}
	p.require(hasCode(reply, codes...) && (!p.overHTTP() || reply.Status == status), want, reply)
}

func hasCode(reply *mcp.Reply, codes ...int) bool {
	return reply.Error != nil && slices.Contains(codes, reply.Error.Code)
}

func served(reply *mcp.Reply) bool { return reply.Err() == nil }

func clientError(reply *mcp.Reply) bool { return reply.Status/100 == 4 }

// outcome is a reply in few words, for a note.
func outcome(reply *mcp.Reply) string {
	if served(reply) {
		return "served"
	}
	return "not served (" + wire.Excerpt(reply.String(), 120) + ")"
}

func firstFew(findings []string) string {
	const shown = 5
	lines := make([]string, 0, shown+1)
	for _, finding := range findings[:min(len(findings), shown)] {
		lines = append(lines, wire.Excerpt(finding, 500))
	}
	if len(findings) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(findings)-shown))
	}
	return strings.Join(lines, "\n")
}
