package clientcheck

import (
	"slices"
	"sync"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.init.wait",
	Situations: []*Situation{minimalServer},
	Judge:      waitsForInitialize,
	Flaws: []Flaw{{
		Name: "lists-too-early", Summary: "lists the tools before initialize is answered",
		Wrap: proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
			if r.RPCMethod() == "initialize" {
				var running sync.WaitGroup
				defer running.Wait()
				early := sideRequest(r, "tools/list")
				running.Go(func() {
					hold(early, moment/5)
					next(early)
				})
			}
			return next(r)
		}),
	}},
})

var minimalServer = &Situation{
	Name: "minimal", Summary: "declares only tools, and answers `initialize` late",
	After: streamedCall, EachEra: true,
	TestServer: testserver.All(
		func(c *testserver.Config) {
			c.Capabilities = testserver.Object{"tools": testserver.Object{}}
		},
		testserver.Method("initialize", func(c *testserver.Call, next testserver.Handler) (testserver.Object, error) {
			if err := c.Sleep(2 * moment); err != nil {
				return nil, err
			}
			return next(c)
		}),
	),
}

func waitsForInitialize(j *judge) {
	opening := j.log.sent("initialize").first(always)
	if opening == nil || opening.response == nil {
		return
	}
	work := j.log.sent().after(opening).first(func(m *message) bool {
		return m.IsRequest() && !slices.Contains([]string{"ping", "initialize", "server/discover"}, m.Method)
	})
	if work != nil {
		waited := work.place > opening.response.place
		j.expect(waited, "no request but ping until initialize is answered", work.Method, opening.exchange, work.exchange)
	}
}
