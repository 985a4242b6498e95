package clientcheck

import (
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.capability.respected",
	Situations: []*Situation{minimalServer},
	Judge:      respectsCapabilities,
	Untested:   inapplicable("the client did not ask what the server can do"),
	Sandbox:    &Hint{Revision: mcp.Rev20251125},
	Flaws: []Flaw{{
		Name: "assumes-prompts", Summary: "lists the prompts of a server that declares none",
		Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			if r.RPCMethod() == "tools/list" {
				next(sideRequest(r, "prompts/list"))
			}
			return next(r)
		}),
	}},
})

// neededCapability is the path of what a server must have declared for each method.
var neededCapability = map[string][]string{
	"tools/list": {"tools"}, "tools/call": {"tools"},
	"prompts/list": {"prompts"}, "prompts/get": {"prompts"},
	"resources/list": {"resources"}, "resources/templates/list": {"resources"}, "resources/read": {"resources"},
	"resources/subscribe": {"resources", "subscribe"}, "resources/unsubscribe": {"resources", "subscribe"},
	"completion/complete": {"completions"}, "logging/setLevel": {"logging"},
}

func respectsCapabilities(j *judge) {
	discoveries := j.exchanges.calling("server/discover").where(func(e *exchange) bool { return e.reply.Result != nil })
	for _, e := range j.all(rpc) {
		path, declaration := neededCapability[e.RPC], e.opening
		if e.revision.Modern() {
			declaration = discoveries.last(func(d *exchange) bool { return e.follows(d) && j.caller(d) == j.caller(e) })
		}
		if path == nil || declaration == nil || len(declaration.messages) == 0 || declaration.messages[0].response == nil {
			continue
		}
		value := shape.Member(shape.Member(declaration.messages[0].response.Result, "capabilities"), path...)
		want := "no use of " + strings.Join(path, ".") + ", which the server did not declare"
		switch {
		case value != nil && value.Kind() != 'f':
			j.pass(e, declaration)
		case e.revision == mcp.Rev20250326 || e.revision.Modern():
			j.warn(want, e.RPC, e, declaration)
		default:
			j.broken(want, e.RPC, e, declaration)
		}
	}
}
