package clientcheck

import (
	"net/http"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID: "client.era.remembered", HTTP: true,
	Situations: []*Situation{legacyError},
	Judge:      remembersEra,
	Untested:   inapplicable("the client did not fall back after a probe"),
	Flaws: []Flaw{{
		Name: "probes-every-time", Summary: "probes for 2026-07-28 again before each call",
		Wrap: proxy.Remembering(func(probes *proxy.Memory[*proxy.Request]) proxy.Wrapper {
			return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				probe, probed := probes.Get("server/discover")
				if probes.Put(r.RPCMethod(), r.Copy()); probed && r.RPCMethod() == "tools/call" {
					again := r.Another(http.MethodPost, proxy.MCPPath, probe.Body)
					again.Header = probe.Header
					next(again)
				}
				return next(r)
			})
		}),
	}},
})

// remembersEra reads a conversation in which nothing fails after the fallback. A failure would allow a new probe.
func remembersEra(j *judge) {
	probes, opening := j.all(rpc).where(isModern), j.openings().first(always)
	if opening == nil || len(probes.before(opening)) == 0 {
		return
	}
	if again := probes.after(opening).first(always); again != nil {
		j.broken("no second probe of a server that is known to be legacy", again.RPC+" in 2026-07-28", again, opening)
	} else if j.Done {
		j.pass(probes[0], opening)
	}
}
