package protocol

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

const (
	// codeSessionNotFound is what the TypeScript SDK sends with its 404.
	codeSessionNotFound = -32001
	// abandonedSessions is one more than a common cap.
	abandonedSessions = 26
	// inspectorOrigin is where the MCP Inspector's page runs.
	inspectorOrigin = "http://localhost:6274"
)

func httpCompatibility(s *suite) {
	s.once("compat.http.redirect", "serves its endpoint without a redirect", redirects)
	s.once("compat.http.error-status", "sends JSON-RPC errors with a status that clients take for no more", errorStatus)
	s.once("compat.http.cors", "completes CORS for an origin that it allows", cors)

	s.once("compat.http.accept", "serves clients that do not list both media types", func(p *probe) {
		client := p.shared()
		for _, accept := range [][]string{{mcp.MediaJSON}, {"*/*"}, nil} {
			if reply := p.withHeader(client, "Accept", accept...); !served(reply) {
				p.warn(reply, "a result", fmt.Sprintf("%d for Accept %q", reply.Status, accept))
			}
		}
	})

	s.once("compat.http.origin", "admits its own origin", func(p *probe) {
		client := p.shared()
		harness.Note("Origin: https://claude.ai gets %d", p.withHeader(client, "Origin", "https://claude.ai").Status)
		reply := p.withHeader(client, "Origin", p.ownOrigin())
		p.require(served(reply), "a result for Origin: "+p.ownOrigin(), reply)
	})

	s.once("compat.http.user-agent", "is not behind a filter that blocks AI clients", func(p *probe) {
		reply := p.withHeader(p.shared(), "User-Agent", "Claude-User")
		p.require(served(reply), "a result for User-Agent: Claude-User", reply)
		harness.Note("filters on a client's address cannot be seen from here")
	})

	s.once("compat.session.lost", "reports a lost session in the way that clients recover from", func(p *probe) {
		reply := p.unknownSession()
		if served(reply) {
			harness.Skipf("the server takes any session id")
		}
		p.requireError(reply, "an unknown session", http.StatusNotFound, codeSessionNotFound)
	})

	s.once("compat.session.abandoned", "keeps admitting a client that never ends its sessions", func(p *probe) {
		p.session()
		if !p.onLoopback() {
			harness.Untested("run the server on loopback", "it may end the token's other sessions")
		}
		p.own()
		// Afterwards, a full server would seem not to speak a revision that has not been tried yet.
		for _, revision := range legacyRevisions() {
			p.door.Speaks(p.ctx, revision)
		}
		for i := range abandonedSessions {
			reply := harness.Must(p.door.Dial(p.ctx, p.revision).Initialize(p.ctx, p.revision))
			if !served(reply) {
				p.stillServing()
			}
			p.require(served(reply), fmt.Sprintf("a result for initialize number %d", i+1), reply)
		}
	})
}

func (p *probe) ownOrigin() string {
	return p.endpoint().Scheme + "://" + strings.ToLower(p.endpoint().Host)
}

// redirects needs no handshake, since a redirect of the endpoint itself prevents one.
func redirects(p *probe) {
	respelled := p.endpoint()
	if trimmed, slashed := strings.CutSuffix(respelled.Path, "/"); slashed {
		respelled.Path = trimmed
	} else {
		respelled.Path += "/"
	}
	for _, address := range []string{p.target.URL, respelled.String()} {
		client := harness.Dial(mcp.Config{URL: address, HTTP: p.target.HTTP, Token: p.target.Bearer(p.ctx)})
		if reply := harness.Must(client.Initialize(p.ctx, mcp.Rev20251125)); reply.Status/100 == 3 {
			p.broken(reply, "no redirect", fmt.Sprintf("%d from %s to %s", reply.Status, address, reply.Header.Get("Location")))
		}
	}
	p.door.Shared(p.ctx, p.revision)
}

func cors(p *probe) {
	client := p.shared()
	for _, origin := range []string{inspectorOrigin, p.ownOrigin()} {
		if reply := p.withHeader(client, "Origin", origin); served(reply) && reply.Header.Get("Access-Control-Allow-Origin") != "" {
			if client.SessionID != "" && !lists(reply.Header, "Access-Control-Expose-Headers", mcp.HeaderSession) {
				p.warn(reply, "Mcp-Session-Id in Access-Control-Expose-Headers", "a session id that a page cannot read")
			}
			p.checkPreflight(client, origin)
			p.checkChallenge(client, origin)
			return
		}
	}
	harness.Skipf("the server allows no origin that was tried to read its answers")
}

func (p *probe) checkPreflight(client *mcp.Client, origin string) {
	var wanted []string
	for name := range p.ordinary(client).Header {
		if name != "Accept" {
			wanted = append(wanted, strings.ToLower(name))
		}
	}
	slices.Sort(wanted)
	method := http.MethodPost
	if client.SessionID != "" {
		method = http.MethodDelete
	}
	preflight := client.Bodiless(http.MethodOptions)
	preflight.Header = http.Header{
		"Origin": {origin}, "Access-Control-Request-Method": {method}, "Access-Control-Request-Headers": {strings.Join(wanted, ",")},
	}
	reply := p.send(client, preflight)
	p.require(reply.Status/100 == 2 && reply.Header.Get("Access-Control-Allow-Origin") != "", "2xx with Access-Control-Allow-Origin for the preflight", reply)
	missing := slices.DeleteFunc(wanted, func(name string) bool { return lists(reply.Header, "Access-Control-Allow-Headers", name) })
	if method != http.MethodPost && !lists(reply.Header, "Access-Control-Allow-Methods", method) {
		missing = append(missing, method)
	}
	if len(missing) > 0 {
		p.warn(reply, "a preflight that allows the headers and methods of MCP", "not allowed: "+strings.Join(missing, ", "))
	}
}

func (p *probe) checkChallenge(client *mcp.Client, origin string) {
	if client.Token == "" {
		return
	}
	reply := p.send(client, setHeader(setHeader(p.ordinary(client), "Origin", origin), "Authorization"))
	readable := reply.Header.Get("Access-Control-Allow-Origin") != "" && lists(reply.Header, "Access-Control-Expose-Headers", "WWW-Authenticate")
	if reply.Status == http.StatusUnauthorized && !readable {
		p.warn(reply, "CORS headers on the 401 that expose WWW-Authenticate", "a challenge that a page cannot read")
	}
}

// lists reports whether a CORS header names the word, or everything.
func lists(header http.Header, name, word string) bool {
	return slices.ContainsFunc(strings.Split(strings.Join(header.Values(name), ","), ","), func(listed string) bool {
		listed = strings.TrimSpace(listed)
		return listed == "*" || strings.EqualFold(listed, word)
	})
}
