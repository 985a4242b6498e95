package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.meta.info",
	Situations: []*Situation{Plain},
	Judge: func(j *judge) {
		for _, e := range j.all(rpc).where(isModern) {
			// A request with no _meta at all is a finding of client.modern.request.
			if e.Params.Meta[mcp.MetaVersion] != nil {
				j.expect(e.Params.Meta[mcp.MetaClientInfo] != nil, mcp.MetaClientInfo+" in _meta", e.RPC+" without it", e)
			}
		}
	},
	Sandbox: &Hint{},
	Flaws: []Flaw{{
		Name: "names-itself-once", Summary: "leaves clientInfo out of its calls",
		Wrap: onMethod("tools/call", func(r *proxy.Request) { r.Body = r.Body.Without("params", "_meta", mcp.MetaClientInfo) }),
	}},
})
