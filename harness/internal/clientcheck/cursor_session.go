package clientcheck

import (
	"net/http"
	"slices"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID: "client.cursor.session", HTTP: true,
	Situations: []*Situation{sessionEndsInList},
	Judge:      cursorsStayInSession,
	Untested:   inapplicable("the client did not list the tools again in a new session"),
	Sandbox: &Hint{
		Text: "Switch `three-tools-a-page` on, and press Drop sessions between two pages.", Quirks: []*Quirk{threeToolsAPage}, ByHand: true,
	},
	Flaws: []Flaw{{
		Name: "carries-cursor", Summary: "goes on with its cursor in the session that replaces another",
		Wrap: proxy.Remembering(func(lost *proxy.Memory[proxy.Body]) proxy.Wrapper {
			return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
				if cursor, _ := lost.Get(r.RPCMethod()); cursor != nil {
					r.Body = r.Body.With(cursor, "params", "cursor")
				}
				answer := next(r.Copy())
				if answer.Status == http.StatusNotFound {
					lost.Put(r.RPCMethod(), r.Body.Get("params", "cursor"))
				}
				return answer
			})
		}),
	}},
})

var sessionEndsInList = &Situation{
	Name: "session-ends-in-list", Summary: "ends the session between two pages of tools",
	After: streamedCall, HTTP: true, TestServer: twoPagesOfTools,
	Script: beforeFirst(asksForNextPage, endSession),
}

// twoPagesOfTools has the errand's tool on the second.
func twoPagesOfTools(c *testserver.Config) {
	c.Tools, c.ToolPageSize = slices.Insert(c.Tools, 0, plainTool("first", callDone)), 1
}

func asksForNextPage(r *proxy.Request) bool { return r.Body.Text("params", "cursor") != "" }

func cursorsStayInSession(j *judge) {
	lists := j.exchanges.calling("tools/list").where(func(e *exchange) bool { return e.opening != nil && e.session() != "" })
	for _, e := range lists {
		earlier := lists.before(e)
		own := earlier.where(func(other *exchange) bool { return other.opening == e.opening })
		lost := earlier.last(func(other *exchange) bool {
			return isGone(other) && isNextPage(other) && j.caller(other) == j.caller(e)
		})
		if lost == nil || lost.opening == e.opening || len(own) > 0 {
			continue
		}
		if cursor, _ := e.cursor(); cursor != "" {
			j.broken("a list that starts over in the new session", "the cursor "+string(e.Params.Cursor), e, lost)
		} else if j.sameProcess(lost, e) {
			j.pass(e, lost)
		}
	}
}
