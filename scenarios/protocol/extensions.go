package protocol

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/scenarios/internal/syntax"
)

func extensions(s *suite) {
	s.each("mcp.extension.ids", "names its extensions with a prefix", func(p *probe) {
		var found findings
		declared, greeting, seen := p.declaredExtensions(), p.door.Greeting(p.ctx, p.revision), false
		for id := range shape.Members(declared) {
			fault := syntax.MetaKey(id)
			if seen = true; !strings.Contains(id, "/") {
				fault = syntax.Fault{Problem: "has no prefix"}
			}
			found.syntax(greeting.Record, quoted(id), fault)
		}
		if !seen {
			harness.Undeclared("extensions")
		}
		found.report(p, "identifiers such as com.example/name")
	})

	s.each("mcp.extension.fallback", "receives a request with an extension that it does not know", func(p *probe) {
		client := p.shared()
		request := p.ordinary(client)
		request.Meta()[mcp.MetaCapabilities] = mcp.Object{"extensions": mcp.Object{"invalid.mcpconform/unknown": mcp.Object{"option": 1}}}
		reply := conclusive(request.Method, p.send(client, request))
		orderly := reply.Error != nil && !hasCode(reply, codeInternal) && reply.Status < http.StatusInternalServerError
		p.require(served(reply) || orderly, "the usual result, or an error that refuses the extension", reply)
		if orderly {
			harness.Note("the request is %s", outcome(reply))
		}
	})
}

// declaredExtensions returns the server's capabilities.extensions, which MCP Apps uses in every revision.
func (p *probe) declaredExtensions() jsontext.Value {
	return p.door.Shared(p.ctx, p.revision).Server.Capabilities["extensions"]
}

// extension returns the server's settings for an extension, or nil if it does not declare it.
func (p *probe) extension(id string) jsontext.Value { return shape.Member(p.declaredExtensions(), id) }
