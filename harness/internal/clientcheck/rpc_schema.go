package clientcheck

import (
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.rpc.schema",
	Situations: []*Situation{Plain}, Everywhere: true,
	Judge:   messageShapes,
	Sandbox: &Hint{Revision: mcp.Rev20251125},
	Flaws: []Flaw{
		{
			Name: "bare-initialize", Summary: "leaves capabilities and clientInfo out of initialize",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				r.Body = r.Body.Without("params", "capabilities").Without("params", "clientInfo")
			}),
			Revisions: legacyRevisions,
		},
		{
			Name: "null-arguments", Summary: "sends null for the arguments of a call that has none",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if r.RPCMethod() == "tools/call" {
					r.Body = r.Body.With(nil, "params", "arguments")
				}
			}),
		},
	},
})

// messageShapes leaves ids to client.rpc.ids, and the required members of _meta to client.modern.request.
func messageShapes(j *judge) {
	for _, e := range j.all(rpc) {
		if e.Method == http.MethodPost && e.RequestBody != "" && len(e.messages) == 0 && !e.cut() {
			j.broken("a JSON-RPC message in UTF-8", e.RequestBody, e)
		}
		for _, m := range e.messages {
			if m.Method != "" && slices.Contains(mcp.Revisions(), e.revision) {
				faults := requestFaults(e.revision, m)
				j.expect(len(faults) == 0, m.Method+" as the schema describes it", strings.Join(faults, "; "), e)
			}
		}
	}
}

func requestFaults(revision mcp.Revision, m *message) []string {
	faults := slices.DeleteFunc(shape.Params(revision, m.Method, shape.Member(m.Raw, "params")), func(fault string) bool {
		return revision.Modern() && (strings.Contains(fault, mcp.MetaVersion) || strings.HasSuffix(fault, "_meta is missing") ||
			strings.Contains(fault, mcp.MetaCapabilities) && strings.HasSuffix(fault, " is missing"))
	})
	if shape.Text(m.Raw, "jsonrpc") != "2.0" {
		faults = append(faults, `jsonrpc is not "2.0"`)
	}
	return faults
}
