package clientcheck

import (
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.cache.ttl",
	Situations: []*Situation{staleReads},
	Judge: func(j *judge) {
		caches := j.caches(0, 1)
		j.expectReadAnew(caches, 2, 4, "since its ttlMs has passed")
		j.expectReadAnew(caches, 5, 6, "since its ttlMs is 0")
		j.expectReadAnew(caches, 7, 8, "since a negative ttlMs counts as 0")
	},
	Flaws: []Flaw{{Name: "caches-for-good", Summary: "keeps what it has read beyond its ttlMs", Wrap: storesByURI}},
})

const briefURI, zeroURI, negativeURI = "test://cache/brief", "test://cache/zero", "test://cache/negative"

var staleReads = &Situation{
	Name: "stale-reads", Summary: "has resources whose `ttlMs` is long, brief, zero and negative",
	Steps: []contract.Step{
		contract.Read(firstURI), contract.Read(firstURI),
		contract.Read(briefURI), contract.Wait(moment), contract.Read(briefURI),
		contract.Read(zeroURI), contract.Read(zeroURI),
		contract.Read(negativeURI), contract.Read(negativeURI),
	},
	TestServer: testserver.All(
		numberedResource(firstURI, longTTL, "public"), numberedResource(briefURI, int(moment.Milliseconds()/2), "public"),
		numberedResource(zeroURI, 0, "public"), numberedResource(negativeURI, -longTTL, "public"),
	),
}
