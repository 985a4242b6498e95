package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.discovery.version",
	Situations: []*Situation{signIn},
	Judge:      discoveryVersion,
	Sandbox:    &Hint{Text: "Sign in.", SignIn: true},
	Flaws: []Flaw{{
		Name: "discovers-without-version", Summary: "offers 2025-03-26, and asks for metadata without naming it",
		Wrap: proxy.Join(
			proxy.Before(proxy.MetadataPath, func(r *proxy.Request) { r.Header.Del(mcp.HeaderVersion) }),
			proxy.Before(proxy.MCPPath, func(r *proxy.Request) {
				if r.RPCMethod() == "initialize" {
					r.Body = r.Body.With(mcp.Rev20250326, "params", "protocolVersion")
				}
			}),
			probeUnknown,
		),
	}},
})

// discoveryVersion goes by what the client offered, since discovery precedes the negotiation.
func discoveryVersion(j *judge) {
	for _, e := range j.all(serverDocument) {
		challenged := j.exchanges.before(e).last(isChallenged)
		switch {
		case e.RequestHeader.Get(mcp.HeaderVersion) != "":
			j.pass(e)
		case challenged != nil && challenged.claimed() == mcp.Rev20250326:
			j.broken(mcp.HeaderVersion+" on a request for metadata", "none", e, challenged)
		default:
			j.skip(inapplicable("the client signs in while it offers a later revision, which does not ask for the header"), e)
		}
	}
}
