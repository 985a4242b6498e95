package clientcheck

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.roots.changed",
	Situations: []*Situation{rootAdded, rootAddedQuietly},
	Judge:      rootsChange,
	Untested:   inconclusive("the client's roots did not change"),
	Flaws: []Flaw{
		{
			Name: "changes-roots-silently", Summary: "declares listChanged, and announces no change",
			Wrap: withheld(rootsChanged, http.StatusAccepted), In: []*Situation{rootAdded},
		},
		{
			Name: "announces-undeclared", Summary: "announces a change of its roots without declaring listChanged",
			Wrap: proxy.Before(proxy.MCPPath, func(r *proxy.Request) { r.Body = r.Body.Without("params", "capabilities", "roots", "listChanged") }),
			In:   []*Situation{rootAdded},
		},
	},
})

const (
	rootsChanged = "notifications/roots/list_changed"
	addedRoot    = "file:///added"
	// noticeTime is how long a client may gather changes before it announces them.
	noticeTime = 2 * time.Second
)

var (
	rootAdded        = addingRoot("root-added", "asks for the roots after one was added")
	rootAddedQuietly = addingRoot("root-added-quietly", "does the same with a client that is asked not to declare `listChanged`", "roots.listChanged")
)

func addingRoot(name, summary string, withhold ...string) *Situation {
	return &Situation{
		Name: name, Summary: summary, Until: mcp.Rev20251125, Needs: []string{"roots"}, Withhold: withhold,
		Steps:      []contract.Step{contract.AddRoot(addedRoot), contract.Call(questionTool, nil)},
		TestServer: testserver.All(forRoots.inStep, awaitingNotice),
	}
}

// awaitingNotice keeps a client that has promised the notice from ending before it is due.
func awaitingNotice(config *testserver.Config) {
	noticed := make(chan struct{})
	notice := sync.OnceFunc(func() { close(noticed) })
	tool := config.Tool(questionTool)
	ask := tool.Run
	tool.Run = func(c *testserver.Call) (testserver.Object, error) {
		if c.Capabilities.Get("roots", "listChanged") == true {
			select {
			case <-noticed:
			case <-time.After(noticeTime):
			}
		}
		return ask(c)
	}
	config.Apply(testserver.Incoming(func(c *testserver.Call, next func()) {
		if c.Method == rootsChanged {
			notice()
		}
		next()
	}))
}

func rootsChange(j *judge) {
	notice := j.log.sent(rootsChanged).first(always)
	changed := first(j.questions(testserver.ListRoots), func(q *question) bool { return slices.Contains(q.roots(), addedRoot) })
	// A probe for 2026-07-28 may have declared something else.
	opened := j.log.sent("initialize").last(always)
	switch declared := opened != nil && decode[bool](opened.Param("capabilities", "roots", "listChanged")); {
	case notice != nil:
		j.expect(declared, "no "+rootsChanged+" without listChanged", "one", notice.exchange, notice.exchange.opening)
	case changed == nil:
	case !declared:
		j.refrained(changed.asked, changed.answered)
	case j.Whole:
		j.broken(rootsChanged+" after a root was added", "none", changed.asked, changed.answered)
	}
}
