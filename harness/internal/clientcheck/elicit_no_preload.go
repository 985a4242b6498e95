package clientcheck

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/shape"
)

var _ = define(Check{
	ID:         "client.elicit.no-preload",
	Situations: []*Situation{pageDeclined},
	Judge:      noPreload,
	Flaws: []Flaw{{
		Name: "previews-page", Summary: "loads the address of an elicitation before the person has decided",
		Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			return editingQuestions(testserver.Elicit, func(params proxy.Body) proxy.Body {
				next(r.Another(http.MethodGet, strings.TrimPrefix(params.Text("url"), r.Base()), nil))
				return params
			})(next)(r)
		}),
	}},
})

const (
	elicitedPath = "/elicited"
	// decidingTime is left to a client for loading the page unasked.
	decidingTime = 300 * time.Millisecond
)

var pageDeclined = &Situation{
	Name: "page-declined", Summary: "elicits with the address of a page of its own, from a person who declines",
	Since: mcp.Rev20251125, EachEra: true, HTTP: true, Needs: []string{"elicitation.url"},
	Steps: []contract.Step{contract.Answer(contract.Decline, decidingTime), contract.Call(questionTool, nil)},
	TestServer: questionnaire(func(c *testserver.Call) [][]testserver.Input {
		if !c.Capabilities.Has("elicitation", "url") {
			return nil
		}
		return inTurn(urlInput(c))
	}).inStep,
	Script: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		return editingQuestions(testserver.Elicit, proxy.Set(r.Base()+elicitedPath, "url"))(next)(r)
	}),
}

func noPreload(j *judge) {
	const want = "no use of an address that the person declined"
	for _, q := range j.questions(testserver.Elicit) {
		// The page's icon would be metadata of it, which the client may not fetch either.
		load := j.exchanges.after(q.asked).first(func(e *exchange) bool { return e.address.Path == elicitedPath || e.address.Path == "/favicon.ico" })
		switch {
		case q.action() != "decline" && q.action() != "cancel":
			j.skip(inconclusive("the client did not decline, as its steps asked"), q.asked, q.answered)
		case slices.Contains(j.Opened, shape.Text(q.params, "url")):
			j.broken(want, "a start of $BROWSER with it", q.asked, q.answered)
		case load != nil:
			j.broken(want, load.label(), q.asked, load, q.answered)
		default:
			j.refrained(q.asked, q.answered)
		}
	}
}
