package protocol

import (
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/toolschema"
)

func metadata(s *suite) {
	s.each("mcp.meta.required", "refuses a request that lacks its version or capabilities", func(p *probe) {
		client := p.shared()
		p.requireError(p.withoutMeta(client, mcp.MetaCapabilities), "missing clientCapabilities", http.StatusBadRequest, mcp.CodeInvalidParams)
		// On stdio nothing else marks the request as modern, so a server of both eras may take it for a legacy one.
		if p.overHTTP() || !p.speaksLegacy() {
			p.requireError(p.withoutMeta(client, mcp.MetaVersion), "a missing protocolVersion", http.StatusBadRequest,
				mcp.CodeInvalidParams, mcp.CodeHeaderMismatch)
		}
	})

	s.each("mcp.meta.client-info", "serves a request without clientInfo", func(p *probe) {
		reply := p.withoutMeta(p.shared(), mcp.MetaClientInfo)
		p.require(served(reply), "a result", reply)
	})

	s.each("mcp.meta.capability", "names a capability that it needs instead of assuming it", neededCapability)
}

func (p *probe) withoutMeta(client *mcp.Client, key string) *mcp.Reply {
	request := p.ordinary(client)
	delete(request.Meta(), key)
	return p.send(client, request)
}

// neededCapability relies on our client declaring no capability at all.
func neededCapability(p *probe) {
	needed := false
	for _, s := range p.steps() {
		if len(toolResult(s.reply.Result).InputRequests) > 0 {
			p.broken(s.reply, "error -32021, since the client declared no capabilities", s.reply.String())
		}
		if !hasCode(s.reply, mcp.CodeMissingCapability) {
			continue
		}
		needed = true
		p.requireError(s.reply, "an undeclared capability", http.StatusBadRequest, mcp.CodeMissingCapability)
		if _, named := toolschema.Object(s.reply.Error.Data)["requiredCapabilities"].(mcp.Object); !named {
			p.broken(s.reply, "the object data.requiredCapabilities", string(s.reply.Raw))
		}
	}
	if !needed {
		harness.Skipf("no tool that was called needs a capability of the client")
	}
}
