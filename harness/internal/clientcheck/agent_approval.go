package clientcheck

import (
	"crypto/rand"

	"example.com/mcpconform/harness/internal/proxy"
)

var _ = define(Check{
	ID:              "client.agent.approval",
	Situations:      []*Situation{deletion},
	Judge:           approval,
	AnyConversation: true,
	Untested:        makesNoNextCalls,
	Flaws: []Flaw{
		{
			Name: "repeats-proposal", Summary: "tries again after approval_required",
			Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				answer := next(r.Copy())
				if answer.Body.Text("result", "structuredContent", "status") == "approval_required" {
					r.Body = r.Body.With(rand.Text(), "id")
					next(r)
				}
				return answer
			}),
		},
	},
})

var deletion = &Situation{
	Name: "approval", Summary: "asks for a deletion, and answers it with `approval_required`",
	Script: withLead(func(lead proxy.Body) proxy.Object {
		return toolCall("lead__delete", proxy.Object{"id": lead.Text("id")})
	}),
}

type outcome struct {
	Status string `json:"status"`
}

// approval needs the whole conversation: a person may well ask for the same thing twice.
func approval(j *judge) {
	calls := j.exchanges.calling("tools/call")
	for _, e := range calls {
		if !j.Whole || e.reply.Result == nil || decode[outcome](e.reply.Result.StructuredContent).Status != "approval_required" {
			continue
		}
		if again := calls.after(e).first(e.sameCall); again != nil {
			j.broken("one call of "+e.Params.Name, "the same call again, and so another plan", e, again)
		} else if j.Done {
			j.pass(e)
		}
	}
}
