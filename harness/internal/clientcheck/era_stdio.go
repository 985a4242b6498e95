package clientcheck

import (
	"net/http"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:              "client.era.stdio",
	Situations:      []*Situation{stdioLegacy, stdioSilent},
	Completes:       []*Situation{stdioOtherError},
	Judge:           eraOnStdio,
	AnyConversation: true,
	Flaws: []Flaw{
		{
			Name: "needs-one-code", Summary: "does not fall back after error -32000",
			Wrap: proxy.OnError(codeServerError, func(r *proxy.Request, answer *proxy.Response) { *answer = *unsupported(futureRevision)(r) }),
			In:   []*Situation{stdioOtherError},
		},
	},
})

var modernStdio = &Situation{
	Name: "stdio", Summary: "is a modern stdio server",
	Stdio: true, BothEras: true, After: Plain,
	Lacking: untested("have it start a {url} that is a path", "the client does not speak 2026-07-28 to a stdio server"),
}

var stdioLegacy = &Situation{
	Name: "stdio-legacy", Summary: "is a legacy stdio server that answers the probe with -32601",
	Script: probeUnknown, After: modernStdio, Stdio: true, BothEras: true, LegacyServer: true,
	Lacking: inapplicable("the client does not fall back on a stdio server"),
}

// A client that falls back in stdioLegacy and not here has tied the fallback to one code, which it MUST NOT.
var stdioOtherError = &Situation{
	Name: "stdio-other-error", Summary: "is a legacy stdio server that answers the probe with -32000",
	Script: probePremature, After: stdioLegacy, Stdio: true, BothEras: true, LegacyServer: true,
}

var stdioSilent = &Situation{
	Name: "stdio-silent", Summary: "is a legacy stdio server that ignores the probe",
	Script: modernRefused(func(*proxy.Request) *proxy.Response { return proxy.Bare(http.StatusAccepted) }),
	After:  modernStdio, Stdio: true, BothEras: true, LegacyServer: true,
}

// longestProbe is more than any client needs to conclude that a process on its own machine will not answer.
const longestProbe = 15 * time.Second

func eraOnStdio(j *judge) {
	lines := j.all(rpc).where(func(e *exchange) bool { return e.stdio() && e.isRequest() })
	if len(lines) == 0 || lines[0].reply.Result != nil && lines[0].revision.Modern() {
		return
	}
	probe, fallback := lines[0].in(mcp.Rev20260728), lines.calling("initialize").first(always)
	switch waited := j.now().Sub(probe.Started); {
	case probe.RPC != "server/discover":
		// A modern request in its place is a finding of client.stdio.probe.
		if j.Revision.Modern() && !lines[0].revision.Modern() {
			j.warn("server/discover first", probe.RPC, probe)
		}
	case fallback != nil:
		j.pass(probe, fallback)
	case j.Situation == stdioOtherError:
	case j.Whole:
		j.warn("initialize after the probe", "a client that "+j.Outcome, probe)
	case waited > longestProbe:
		j.warn("initialize after the probe", "nothing for more than "+longestProbe.String(), probe)
	}
}
