package faults

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
)

const boundMiB = 256

// flooded is a process, and what a flood needs to reach it.
type flooded struct {
	*product.Stage
	server *reference.Server
	addr   string
	// tokens are agents'. With 25 sessions each, they can hold 5,000.
	tokens []string
}

var floods = []struct {
	name string
	run  func(flooded, context.Context)
}{
	{"slow senders", flooded.slowSenders},
	{"bodies of 50 MiB", flooded.hugeBodies},
	{"JSON nested 100,000 deep", flooded.deepJSON},
	{"the largest bodies that it accepts", flooded.fullBodies},
	{"large answers that nobody reads", flooded.unreadAnswers},
	{"5,000 abandoned sessions", flooded.abandonedSessions},
	{"a burst of sign-ins", flooded.signIns},
}

// One process meets every flood, so that what one leaves behind counts against the next.
func (s suite) memory() {
	It("stays under 256 MiB and goes on serving through one flood after another", harness.Checks("obop.faults.memory"), func(ctx SpecContext) {
		f := flooded{Stage: s.Stage, server: s.Start(ctx, reference.Options{})}
		owner := harness.Must(f.server.NewPerson(ctx, "crm.user"))
		for range 200 {
			f.tokens = append(f.tokens, harness.Must(f.server.AgentToken(ctx, owner, "crm.user")))
		}
		p := handOver(ctx, f.server)
		f.addr = p.Addr
		atStart := harness.Must(p.PeakMiB())
		for _, flood := range floods {
			flood.run(f, ctx)
			f.expectServing(ctx, kib)
			Expect(harness.Must(p.PeakMiB())).To(BeNumerically("<", boundMiB), "the peak in MiB after "+flood.name)
		}
		// The floods have given back the room for large bodies.
		f.expectServing(ctx, 2*mib)
		harness.Note("from %d MiB to a peak of %d", atStart, harness.Must(p.PeakMiB()))
	})
}

// expectServing writes size bytes on a new connection, since a flood may displace an idle one.
func (f flooded) expectServing(ctx context.Context, size int) {
	const lead = `{"title":"Roof"}`
	body := lead + strings.Repeat(" ", size-len(lead))
	Expect(f.statuses(ctx, 1, func(int) []string {
		return []string{f.head(route{path: "/api/lead/create", mediaType: "application/json"}, len(body)), body}
	})).To(Equal(map[int]int{http.StatusOK: 1}), "a write of %d KiB", size/kib)
}
