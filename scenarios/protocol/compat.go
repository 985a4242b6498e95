package protocol

import (
	"bytes"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

func compatibility(s *suite) {
	s.once("compat.era.probe", "answers server/discover in a way that lets clients go on", func(p *probe) {
		p.door.Shared(p.ctx, p.revision)
		reply := p.door.Greeting(p.ctx, mcp.Rev20260728)
		const want = "a result, error -32601 or a plain 400"
		if reply == nil {
			harness.Broken(want, "silence, or an exit")
		}
		p.require(reply.Status < http.StatusInternalServerError && (reply.Raw != nil || clientError(reply)), want, reply)
	})

	s.each("compat.era.legacy", "also speaks a revision with a handshake", func(p *probe) {
		p.shared()
		p.require(p.speaksLegacy(), "a result for initialize", p.door.Greeting(p.ctx, mcp.Rev20251125))
	})

	s.each("compat.rpc.forms", "serves requests in the forms that real clients give them", realForms)

	s.once("compat.rpc.loose-keys", "does not read Method as method", func(p *probe) {
		client := p.scratch()
		request := p.ordinary(client)
		request.Body = bytes.Replace(harness.Must(request.Encode()), []byte(`"method"`), []byte(`"Method"`), 1)
		reply := p.try(client, request, briefly)
		p.require(!served(reply), `a refusal of a request with "Method"`, reply)
	})
}
