package clientcheck

import (
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.init.version",
	Situations: []*Situation{unknownVersion.situation()},
	Judge:      counterOffer,
	Sandbox:    &Hint{Text: "Switch `unknown-version` on, and connect anew.", Quirks: []*Quirk{unknownVersion}},
	Flaws: []Flaw{
		{
			Name: "takes-any-version", Summary: "goes on in a revision that it does not know",
			Wrap: proxy.Results(func(result proxy.Body) proxy.Body {
				return result.With(max(mcp.Revision(result.Text("protocolVersion")), mcp.Rev20250326), "protocolVersion")
			}, "initialize"),
		},
	},
})

var unknownVersion = &Quirk{
	Name: "unknown-version", Summary: "answers `initialize` with a revision that never existed",
	Wrap: proxy.Results(proxy.Set("1999-01-01", "protocolVersion"), "initialize"),
}

func counterOffer(j *judge) {
	sessions := j.sessions()
	for _, opening := range j.openings() {
		if slices.Contains(mcp.Revisions(), opening.revision) {
			continue
		}
		offered := opening.in(opening.claimed())
		if next := sessions[opening].first(isWork); next != nil {
			j.broken("no more requests after the offer of "+string(opening.revision), next.RPC, offered, next)
		} else {
			j.refrained(offered)
		}
	}
}
