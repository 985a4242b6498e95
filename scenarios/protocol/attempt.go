package protocol

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

// attempt is a request that a stdio server may ignore.
type attempt struct {
	client  *mcp.Client
	request *mcp.Request
	reply   *mcp.Reply
	// prompt is how many messages came at once, and overtaken when a later request had been answered.
	prompt    int
	overtaken time.Time
}

// try sends a request and returns a reply without a response if a stdio server
// ignores it. It knows that by a later request being answered, and grace passing.
func (p *probe) try(client *mcp.Client, request *mcp.Request, grace time.Duration) *mcp.Reply {
	if p.overHTTP() {
		return p.tryOverHTTP(client, request)
	}
	return p.conclude(p.attempt(client, request), grace)
}

// tryOverHTTP sends the request again if it met the end of the shared session, which a server may end at any time.
func (p *probe) tryOverHTTP(client *mcp.Client, request *mcp.Request) *mcp.Reply {
	session := client.SessionID
	// After a refusal, the control replaces the shared session if that has ended.
	reply := p.meant(harness.Must(client.Send(p.ctx, request)))
	if reply.Status != http.StatusNotFound || client.SessionID == session || request.Header.Get(mcp.HeaderSession) != session {
		return reply
	}
	return p.meant(harness.Must(client.Send(p.ctx, setHeader(request, mcp.HeaderSession, client.SessionID))))
}

// attempt is the first half of try on stdio. Other work may be done before conclude, but not with this client.
func (p *probe) attempt(client *mcp.Client, request *mcp.Request) *attempt {
	a := &attempt{client: client, request: request}
	a.reply = harness.Must(client.Process.Exchange(p.ctx, string(harness.Must(request.Encode())), briefly/5, a.answered))
	a.prompt = len(a.reply.Messages)
	if !a.answered(a.reply) {
		later, err := client.Send(p.ctx, p.ordinary(client))
		if !errors.Is(err, mcp.ErrExited) {
			harness.Try(err)
		}
		absorb(a.reply, later)
	}
	a.overtaken = time.Now()
	return a
}

// conclude waits for what is left of the grace.
func (p *probe) conclude(a *attempt, grace time.Duration) *mcp.Reply {
	reply := a.reply
	if !a.answered(reply) {
		absorb(reply, harness.Must(a.client.Process.Exchange(p.ctx, "", max(0, grace-time.Since(a.overtaken)), a.answered)))
	}
	if i := slices.IndexFunc(reply.Messages, a.answers); i >= 0 {
		reply.Message = reply.Messages[i]
		if i >= a.prompt {
			// A report must not show a late answer as none.
			reply.Record.Receive(reply.Raw)
		}
	}
	return reply
}

// answers accepts a response without an id too, since that is what an unreadable request gets.
func (a *attempt) answers(m mcp.Message) bool {
	return m.Answers(a.request.ID) || (m.IsResponse() && anonymous(m))
}

func (a *attempt) answered(reply *mcp.Reply) bool {
	return slices.ContainsFunc(reply.Messages, a.answers)
}

func absorb(reply, later *mcp.Reply) {
	reply.Messages, reply.Junk = append(reply.Messages, later.Messages...), append(reply.Junk, later.Junk...)
}
