package protocol

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

// declaring returns a client that declares the capabilities and answers through the handler. It lasts
// until the run ends, so keep it in a memo. Since 2026-07-28 it uses the shared connection.
func (p *probe) declaring(capabilities mcp.Object, handler mcp.Handler) *mcp.Client {
	if p.revision.Modern() {
		return p.door.Shared(p.ctx, p.revision).With(capabilities, handler)
	}
	client := p.door.DialKept(p.ctx, p.revision)
	client.Capabilities, client.Handler = capabilities, handler
	harness.Try(client.Handshake(p.ctx))
	return client
}
