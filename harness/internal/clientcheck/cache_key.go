package clientcheck

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.cache.key",
	Situations: []*Situation{cacheableReads},
	Judge: func(j *judge) {
		caches := j.caches(0, 1)
		j.expectReadAnew(caches, 0, 2, "which is another resource")
		j.expectReadAnew(caches, 3, 4, "since the first result came from a retry with requestState")
	},
	Flaws: []Flaw{
		{Name: "caches-by-method", Summary: "stores a read under its method alone", Wrap: storesReads((*proxy.Request).RPCMethod)},
		{Name: "caches-retries", Summary: "stores the result of a retry with requestState", Wrap: storesByURI},
	},
})

const firstURI, secondURI, roundsURI = "test://cache/item?id=1", "test://cache/item?id=2", "test://cache/rounds"

var cacheableReads = &Situation{
	Name: "cacheable-reads", Summary: "gives a long `ttlMs` to two resources, and to one that takes a second round",
	Steps: []contract.Step{
		contract.Read(firstURI), contract.Read(firstURI), contract.Read(secondURI), contract.Read(roundsURI), contract.Read(roundsURI),
	},
	TestServer: testserver.All(
		numberedResource(firstURI, longTTL, "public"), numberedResource(secondURI, longTTL, "public"), numberedResource(roundsURI, longTTL, "public"),
		testserver.Method("resources/read", func(c *testserver.Call, next testserver.Handler) (testserver.Object, error) {
			if c.Params.Text("uri") == roundsURI && !c.Params.Has("requestState") {
				return testserver.Object{"resultType": mcp.InputRequired, "requestState": "second round"}, nil
			}
			return next(c)
		}),
	),
}
