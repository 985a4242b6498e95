package clientcheck

import (
	"fmt"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID: "client.era.correction", HTTP: true,
	Situations: []*Situation{
		probeRefusedWith("header-mismatch", mcp.CodeHeaderMismatch, nil),
		probeRefusedWith("missing-capability", mcp.CodeMissingCapability, proxy.Object{
			"requiredCapabilities": proxy.Object{"experimental": proxy.Object{"example": proxy.Object{}}},
		}),
	},
	Judge: staysModern,
	Flaws: []Flaw{{
		Name: "falls-back-on-correction", Summary: "takes -32021 for the error of a legacy server",
		Wrap: proxy.Recode(mcp.CodeMissingCapability, codeServerError),
	}},
})

func probeRefusedWith(name string, code int, data proxy.Object) *Situation {
	return &Situation{
		Name: "probe-" + name, Summary: fmt.Sprintf("is modern, and answers the probe with 400 and error %d", code),
		BothEras: true, TestServer: testserver.All(),
		Script: modernRefused(func(r *proxy.Request) *proxy.Response {
			refusal := proxy.RPCError(r, http.StatusBadRequest, code, "The request needs correcting")
			if data != nil {
				refusal.Body = refusal.Body.With(data, "error", "data")
			}
			return refusal
		}),
	}
}

func staysModern(j *judge) {
	probe := j.all(rpc).first((*exchange).askedForCorrection)
	if probe == nil {
		return
	}
	if fallback := j.exchanges.after(probe).calling("initialize").first(always); fallback != nil {
		j.broken("no initialize after an error that only a modern server sends", "initialize", probe, fallback)
	} else {
		j.refrained(probe)
	}
}
