package clientcheck

import (
	"net/http"
	"regexp"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:         "client.agent.masks",
	Situations: []*Situation{maskedName},
	Judge:      masks,
	Untested:   makesNoNextCalls,
	Sandbox:    &Hint{Text: "Call `lead__list`, and send one of its masks back in `lead__update`.", Revision: mcp.Rev20251125, ByHand: true},
	Flaws: []Flaw{
		{
			Name: "session-per-call", Summary: "opens a new session for each call",
			Wrap: proxy.Remembering(sessionPerCall), Unseen: "a person may take a mask from one session to another",
		},
	},
})

var maskedName = &Situation{
	Name: "masks", Summary: "shows a masked name, and asks for a call that sends it back",
	Script: withLead(func(lead proxy.Body) proxy.Object {
		return toolCall("lead__create", proxy.Object{"title": "A second enquiry", "contact_name": lead.Text("contact_name")})
	}),
}

var maskValue = regexp.MustCompile(`"[A-Z][A-Z0-9_]*_\d+"`)

func masks(j *judge) {
	calls := j.exchanges.calling("tools/call").where(func(e *exchange) bool { return e.reply.Result != nil })
	for _, e := range calls {
		mask := maskValue.Find(e.Params.Arguments)
		if mask == nil {
			continue
		}
		source := calls.before(e).first(func(earlier *exchange) bool {
			return !earlier.reply.Result.IsError && strings.Contains(string(earlier.reply.Result.StructuredContent), string(mask))
		})
		if source == nil {
			continue
		}
		lost := j.all(rpc).before(e).first(func(other *exchange) bool { return isGone(other) && other.session() == source.session() })
		switch {
		case !e.reply.Result.IsError:
			j.pass(e, source)
		case j.Whole && lost == nil && e.session() != source.session():
			j.broken(string(mask)+" in the session that gave it", "it in another, where it means nothing", e, source)
		}
	}
}

func sessionPerCall(bodies *proxy.Memory[proxy.Body]) proxy.Wrapper {
	return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		bodies.Put(r.RPCMethod(), r.Body)
		if r.Modern() || r.RPCMethod() != "tools/call" {
			return next(r)
		}
		again := func(method string) *proxy.Response {
			body, _ := bodies.Get(method)
			return next(r.Another(http.MethodPost, proxy.MCPPath, body))
		}
		r.Header.Del(mcp.HeaderSession)
		r.Header.Set(mcp.HeaderSession, again("initialize").Header.Get(mcp.HeaderSession))
		again("notifications/initialized")
		defer next(r.Another(http.MethodDelete, proxy.MCPPath, nil))
		return next(r)
	})
}
