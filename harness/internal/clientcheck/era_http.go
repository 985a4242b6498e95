package clientcheck

import (
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID: "client.era.http", HTTP: true,
	Situations: []*Situation{Plain, futureNamed},
	Completes:  []*Situation{legacyError, legacyNamed},
	Judge:      eraOverHTTP,
	Untested:   inapplicable("the client speaks one era only"),
	Sandbox: &Hint{
		Text:     "With a client that speaks both eras, start the sandbox with `--revision 2025-11-25`, or switch `future-named` on and connect anew.",
		Revision: mcp.Rev20251125,
		Also:     []*Hint{{Quirks: []*Quirk{futureOnly}}},
	},
	Flaws: []Flaw{
		{
			Name: "always-falls-back", Summary: "sends initialize after any 400, without reading it",
			Wrap: proxy.OnError(mcp.CodeUnsupportedVersion, func(_ *proxy.Request, answer *proxy.Response) { answer.Body = nil }),
			In:   []*Situation{futureNamed},
		},
	},
	Variations: []Flaw{
		{
			Name: "legacy-client", Summary: "speaks only the revisions before 2026-07-28",
			Wrap: probeUnknown,
		},
		{
			Name: "modern-client", Summary: "speaks only 2026-07-28",
			Wrap: withheld("initialize", http.StatusBadRequest),
		},
	},
})

var legacyError = &Situation{
	Name: "legacy-error", Summary: "is legacy, and answers the probe with 400 and error -32000",
	Script: probePremature, BothEras: true, LegacyServer: true,
}

var legacyNamed = &Situation{
	Name: "legacy-named", Summary: "answers the probe with error -32022, naming legacy revisions",
	Script: modernRefused(unsupported(mcp.Rev20251125, mcp.Rev20250618, mcp.Rev20250326)), BothEras: true, LegacyServer: true,
}

var futureOnly = &Quirk{
	Name: "future-named", Summary: "answers the probe with error -32022, naming a future revision",
	Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, _ proxy.Server) *proxy.Response { return unsupported(futureRevision)(r) }),
}

var futureNamed = &Situation{Name: futureOnly.Name, Summary: futureOnly.Summary, Script: futureOnly.Wrap, BothEras: true}

// eraOverHTTP cannot object to a client that just stops: it may speak one era only.
func eraOverHTTP(j *judge) {
	requests := j.all(rpc).where(overHTTP)
	for _, probe := range requests.where(isModern) {
		if probe.Status != http.StatusBadRequest {
			continue
		}
		next := requests.after(probe).first(func(e *exchange) bool { return e.isRequest() && j.caller(e) == j.caller(probe) })
		fellBack := next != nil && next.RPC == "initialize"
		switch modernOnly := probe.reply.Error.ModernOnly(); {
		case modernOnly && fellBack && !j.Whole && next.knew(probe):
			j.doubt("initialize came after a pause, in which a person may have changed the client's settings", probe, next)
		case modernOnly && fellBack:
			j.broken("no initialize, since the server names only modern revisions", "initialize", probe, next)
		case modernOnly:
			j.refrained(probe)
		case fellBack && !probe.askedForCorrection():
			j.pass(probe, next)
		}
	}
}

// askedForCorrection reports whether a modern server found fault with the request itself.
func (e *exchange) askedForCorrection() bool {
	return e.reply.Error != nil && (e.reply.Error.Code == mcp.CodeHeaderMismatch || e.reply.Error.Code == mcp.CodeMissingCapability)
}
