package protocol

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
)

// leastDifference is how many characters of two unguessable ids differ at the very least.
const leastDifference = 8

func sessions(s *suite) {
	s.each("mcp.init.second-client", "lets a second client initialize", secondClient)
	s.each("mcp.session.issued", "issues a session id", func(p *probe) { p.session() })
	s.each("mcp.session.unique", "issues ids that cannot be guessed from one another", uniqueSessions)
	s.each("mcp.session.ended", "answers 404 for a session that has ended", endedSession)

	s.each("mcp.session.charset", "uses only visible ASCII in session ids", func(p *probe) {
		client := p.session()
		if i := strings.IndexFunc(client.SessionID, func(r rune) bool { return r < 0x21 || r > 0x7E }); i >= 0 {
			p.broken(client.Greeting, "only the bytes 0x21 to 0x7E", fmt.Sprintf("0x%02X at offset %d", client.SessionID[i], i))
		}
	})

	s.each("mcp.session.missing", "answers 400 when the session id is left out", func(p *probe) {
		reply := p.withHeader(p.controlled(p.session()), mcp.HeaderSession)
		if served(reply) {
			harness.Skipf("the server does not require its session id")
		}
		p.require(reply.Status == http.StatusBadRequest, "400", reply)
	})

	s.each("mcp.session.delete", "ends a session on DELETE, or answers 405", func(p *probe) {
		p.session()
		client := p.own()
		reply := p.send(client, client.Bodiless(http.MethodDelete))
		p.require(reply.Status/100 == 2 || reply.Status == http.StatusMethodNotAllowed, "2xx or 405", reply)
	})
}

// session returns the shared connection, and skips if it has no session.
func (p *probe) session() *mcp.Client {
	client := p.door.Shared(p.ctx, p.revision)
	if client.SessionID == "" {
		harness.Skipf("the server uses no sessions")
	}
	client.Greeting.Record.Cite(p.ctx)
	return client
}

func uniqueSessions(p *probe) {
	p.session()
	first, second := p.door.Connect(p.ctx, p.revision), p.door.Connect(p.ctx, p.revision)
	if differing := differingCharacters(first.SessionID, second.SessionID); differing < leastDifference {
		p.broken(second.Greeting, "ids that are distinct and random", fmt.Sprintf("two in a row that differ in %d characters", differing))
	}
}

func differingCharacters(a, b string) int {
	differing := max(len(a), len(b))
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			differing--
		}
	}
	return differing
}

func (p *probe) unknownSession() *mcp.Reply {
	return p.withHeader(p.controlled(p.session()), mcp.HeaderSession, uuid.NewString())
}

func endedSession(p *probe) {
	unknown := p.unknownSession()
	// The specification speaks only of sessions that once existed.
	if unknown.Status != http.StatusNotFound && unknown.Status != http.StatusBadRequest {
		p.warn(unknown, "404 or 400 for an id that was never issued", unknown.String())
	}
	client := p.own()
	deletion := p.send(client, client.Bodiless(http.MethodDelete))
	if deletion.Status/100 != 2 {
		harness.Untested("", "DELETE gets %d, so no session could be ended", deletion.Status)
	}
	reply := p.send(client, p.ordinary(client))
	if served(reply) && deletion.Status == http.StatusAccepted {
		harness.Inconclusive("DELETE got 202, and the session has not ended yet")
	}
	p.require(reply.Status == http.StatusNotFound, "404 after DELETE", reply)
}

// secondClient finds the server that has one transport object for all its clients.
func secondClient(p *probe) {
	first, second := p.door.OnlyHandshake(p.ctx)
	if first == nil {
		first, second = p.twoHandshakes()
	}
	first.Record.Cite(wire.AsControl(p.ctx))
	if unavailable(second); !served(second) {
		p.broken(second, "a second initialize to work as the first did", second.String())
	}
	second.Record.Cite(p.ctx)
	p.door.Shared(p.ctx, p.revision)
}

// twoHandshakes repeats an initialize that worked. That may be another revision's, if it was the only one.
func (p *probe) twoHandshakes() (first, second *mcp.Reply) {
	offer := p.revision
	for _, revision := range append([]mcp.Revision{p.revision}, legacyRevisions()...) {
		if p.door.Speaks(p.ctx, revision) {
			offer = revision
			break
		}
	}
	return p.door.Shared(p.ctx, offer).Greeting, harness.Must(p.door.Dial(p.ctx, offer).Initialize(p.ctx, offer))
}
