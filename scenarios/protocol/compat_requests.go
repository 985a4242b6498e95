package protocol

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

// form is one way in which a real client spells a legal request. Those that name a client were
// recorded from `make interop`.
type form struct {
	what  string
	apply func(*mcp.Request)
}

func withHeaders(pairs ...string) func(*mcp.Request) {
	return func(request *mcp.Request) {
		for pair := range slices.Chunk(pairs, 2) {
			setHeader(request, pair[0], pair[1])
		}
	}
}

var headerForms = []form{
	{"Content-Type: application/json; charset=utf-8", withHeaders("Content-Type", "application/json; charset=utf-8")},
	{"text/event-stream first in Accept, as Codex sends it", withHeaders("Accept", "text/event-stream, application/json")},
	{"the headers of Node's fetch", withHeaders("Accept-Language", "*", "Sec-Fetch-Mode", "cors", "User-Agent", "node")},
	{"Mcp-Method, which mcp-remote sends in every revision", func(r *mcp.Request) { setHeader(r, mcp.HeaderMethod, r.Method) }},
}

var messageForms = []form{
	{"the method first and the id last, as the TypeScript SDK sends them", func(r *mcp.Request) {
		// The TypeScript SDK also sends empty params.
		params := harness.Must(json.Marshal(r.Params, json.Deterministic(true)))
		r.Body = fmt.Appendf(nil, `{"method":%q,"params":%s,"jsonrpc":"2.0","id":%s}`, r.Method, params, r.ID)
	}},
	{"members of the client's own in _meta, as Codex sends them", func(r *mcp.Request) {
		meta := mcp.Object{"callId": "call_0", "x-codex-turn-metadata": mcp.Object{"model": "none", "turn_started_at_unix_ms": 1}}
		maps.Copy(meta, r.Meta())
		r.Params = withMember(r.Params, "_meta", meta)
	}},
}

func withMember(object mcp.Object, name string, value any) mcp.Object {
	changed := mcp.Object{}
	maps.Copy(changed, object)
	changed[name] = value
	return changed
}

// realIntroduction joins what Claude Code, Codex and Inspector say of themselves.
func realIntroduction() (capabilities, clientInfo mcp.Object) {
	capabilities = mcp.Object{
		"roots": mcp.Object{"listChanged": true}, "elicitation": mcp.Object{"form": mcp.Object{}, "url": mcp.Object{}},
		"experimental": mcp.Object{"codex/auth-change": mcp.Object{}}, "extensions": mcp.Object{"codex/connection-lease": mcp.Object{}},
	}
	clientInfo = mcp.Object{
		"name": "mcpconform", "version": "1", "title": "mcpconform", "description": "Checks servers", "websiteUrl": "https://mcpconform.invalid/",
	}
	return capabilities, clientInfo
}

func realForms(p *probe) {
	client := p.shared()
	forms := slices.Clone(messageForms)
	if p.overHTTP() {
		forms = append(forms, headerForms...)
	}
	capabilities, clientInfo := realIntroduction()
	const introduction = "the capabilities and clientInfo of Claude Code and Codex"
	if p.revision.Modern() {
		forms = append(forms, form{introduction, func(r *mcp.Request) {
			r.Meta()[mcp.MetaCapabilities], r.Meta()[mcp.MetaClientInfo] = capabilities, clientInfo
		}})
	}
	for _, f := range forms {
		request := p.ordinary(client)
		f.apply(request)
		if reply := p.send(client, request); !served(reply) {
			p.warn(reply, "a result for a request with "+f.what, reply.String())
		}
	}
	// No client that is known sends these members in the oldest revision.
	if p.revision.Modern() || p.revision == mcp.Rev20250326 {
		return
	}
	dial := p.door.DialKept
	if p.overHTTP() {
		dial = p.door.Dial
	}
	other := dial(p.ctx, p.revision)
	other.Handler = declining.handler
	request := other.InitializeRequest(p.revision)
	request.Params["capabilities"], request.Params["clientInfo"] = capabilities, clientInfo
	reply := p.send(other, request)
	if other.SessionID = reply.Header.Get(mcp.HeaderSession); !served(reply) {
		p.own()
		p.warn(reply, "a result for initialize with "+introduction, reply.String())
	} else if !p.overHTTP() && offered(reply) == p.revision {
		// This spares the later probes a start. They take the process only if it passes their control.
		_, _ = other.Send(p.ctx, other.Notification("notifications/initialized", nil))
		*p.scratchProcess() = other
	}
}

// notFoundSteps ask for a resource and a prompt that do not exist, whose errors tempt a server to send 404.
func (p *probe) notFoundSteps() (steps []step) {
	if p.listing(resourcesList).served() && p.readUnknown().reply != nil {
		steps = append(steps, step{method: "resources/read", reply: p.readUnknown().reply})
	}
	if p.listing(promptsList).served() {
		reply := p.sendWrong(p.door.Shared(p.ctx, p.revision), "prompts/get", mcp.Object{"name": unknownPrompt})
		steps = append(steps, step{method: "prompts/get", reply: reply})
	}
	return steps
}

// errorStatus looks for JSON-RPC errors whose HTTP status means something else to clients.
func errorStatus(p *probe) {
	inSession := p.shared().SessionID != ""
	seen := false
	for _, s := range slices.Concat(p.steps(), p.notFoundSteps()) {
		if s.reply.Error == nil {
			continue
		}
		seen = true
		switch {
		case s.reply.Status == http.StatusNotFound && inSession:
			p.broken(s.reply, "status 200 for an error in a living session", s.method+": "+s.reply.String()+", which clients read as a lost session")
		case s.reply.Status == http.StatusInternalServerError:
			p.broken(s.reply, "status 200 for a JSON-RPC error", s.method+": "+s.reply.String()+", on which clients lose the error's code")
		case s.reply.Status == http.StatusUnauthorized && s.reply.Header.Get("WWW-Authenticate") == "":
			p.broken(s.reply, "status 200 for an error that is not about the token", s.method+": "+s.reply.String()+", on which clients sign in again")
		}
	}
	if !seen {
		harness.Skipf("the server sent no JSON-RPC error")
	}
}
