package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID: "client.http.version-header", HTTP: true,
	Situations: []*Situation{Plain, sessionVanishes},
	Judge:      versionHeader,
	Sandbox:    &Hint{},
	Flaws: []Flaw{
		{
			Name: "no-version-header", Summary: "sends no MCP-Protocol-Version in a session",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if !r.Modern() {
					r.Header.Del(mcp.HeaderVersion)
				}
			}),
		},
	},
	Variations: []Flaw{{
		Name: "version-header-first", Summary: "names its newest revision in MCP-Protocol-Version on initialize too",
		Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
			if r.RPCMethod() == "initialize" {
				r.Header.Set(mcp.HeaderVersion, r.Body.Text("params", "protocolVersion"))
			}
		}),
		In: []*Situation{Plain}, Revisions: []mcp.Revision{mcp.Rev20250618},
	}},
})

func versionHeader(j *judge) {
	sessions := j.sessions()
	for _, opening := range j.openings().where(overHTTP) {
		want := "MCP-Protocol-Version: " + string(opening.revision)
		for _, e := range sessions[opening] {
			switch sent := e.RequestHeader.Get(mcp.HeaderVersion); sent {
			case string(opening.revision):
				j.pass(e)
			case "":
				j.broken(want, e.label()+" without the header", e)
			default:
				j.warn(want, sent, e, opening)
			}
		}
	}
}
