package clientcheck

import (
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.cache.invalidated",
	Situations: []*Situation{changeAfterRead},
	Judge: func(j *judge) {
		if caches := j.caches(1, 2); len(j.heard(firstURI)) > 0 {
			j.expectReadAnew(caches, 2, 5, "since the server has announced a change")
		}
	},
	Flaws: []Flaw{{Name: "caches-past-changes", Summary: "keeps a result after the notification that it has changed", Wrap: storesByURI}},
})

var changeAfterRead = &Situation{
	Name: "change-after-read", Summary: "announces the change of a resource that has a long `ttlMs`",
	Steps: []contract.Step{
		contract.Listen(contract.Filter{URIs: []string{firstURI}}), contract.Read(firstURI), contract.Read(firstURI),
		contract.Call(changeTool, nil), contract.WaitFor(1, patience), contract.Read(firstURI),
	},
	TestServer: testserver.All(numberedResource(firstURI, longTTL, "public"), announcing(func(server *testserver.Server) {
		server.ResourceUpdated(firstURI)
	})),
}
