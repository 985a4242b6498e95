package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.ext.ui.declared",
	Situations: []*Situation{Plain},
	Judge:      appsDeclaration,
	Untested:   undeclared("extensions." + testserver.AppsExtension),
	Sandbox:    &Hint{},
	Flaws: []Flaw{{
		Name: "apps-without-types", Summary: "declares MCP Apps without mimeTypes",
		Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
			r.Body = r.Body.Without("params", "capabilities", "extensions", testserver.AppsExtension, "mimeTypes").
				Without("params", "_meta", mcp.MetaCapabilities, "extensions", testserver.AppsExtension, "mimeTypes")
		}),
	}},
})

func appsDeclaration(j *judge) {
	for _, m := range j.log.sent() {
		if declared := shape.Member(m.capabilities(), "extensions", testserver.AppsExtension); declared != nil {
			types := proxy.Body(declared).Texts("mimeTypes")
			j.expect(len(types) > 0, "a list of mimeTypes in the declaration", string(declared), m.exchange)
		}
	}
}
