package clientcheck

import (
	"example.com/mcpconform/harness/internal/helper"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.stdio.probe",
	Situations: []*Situation{plainStdio},
	Judge: func(j *judge) {
		line := j.all(rpc).first(func(e *exchange) bool { return e.stdio() && e.isRequest() })
		// A client that begins with initialize may know no other way on stdio.
		if line != nil && line.revision.Modern() && j.fromStart() {
			j.expect(line.RPC == "server/discover", "server/discover first", line.RPC, line)
		}
	},
	AnyConversation: true,
	Flaws: []Flaw{{
		Name: "never-probes", Summary: "takes a stdio server for a modern one without asking",
		Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			if r.RPCMethod() != "server/discover" || r.Header.Get(helper.HeaderStdio) == "" {
				return next(r)
			}
			return proxy.RPCResult(r, proxy.Object{"supportedVersions": modernRevisions, "capabilities": proxy.Object{"tools": proxy.Object{}}})
		}),
	}},
})
