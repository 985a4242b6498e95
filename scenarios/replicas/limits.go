package replicas

import (
	"context"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

const ratePerMinute = 600

// expectRate sends a fifth more than the limit, of which spent were sent before.
func expectRate(ctx context.Context, client *mcp.Client, spent int) {
	served, started := spent, time.Now()
	for range ratePerMinute * 6 / 5 / (2 * count) {
		replies := race(func() (*mcp.Reply, error) { return client.Send(ctx, client.Request("ping", nil)) })
		Expect(replies).To(HaveEach(harness.HaveStatus(http.StatusOK, http.StatusTooManyRequests)))
		served += tally(replies, func(reply *mcp.Reply) int { return reply.Status })[http.StatusOK]
	}
	if time.Since(started) > 50*time.Second {
		harness.Inconclusive("the requests may not have fallen within one minute")
	}
	harness.Note("%d requests served under a limit of %d", served, ratePerMinute)
	Expect(served).To(And(BeNumerically("<=", ratePerMinute), BeNumerically(">=", ratePerMinute*9/10)))
}

func (s *suite) limits() {
	checks := harness.Checks("obop.replicas.limits")
	const handshake = 2

	It("share one rate limit", checks, func(ctx SpecContext) {
		expectRate(ctx, s.Connect(ctx, s.server, s.token(ctx)), handshake)
	})

	It("keep little of it from a client that goes on at one process", checks, func(ctx SpecContext) {
		config := s.Config(s.server, s.token(ctx))
		roaming := s.admitted(ctx, config.Token)
		config.URL = s.replicas.Processes[0].URL + "/mcp"
		settled := harness.Dial(config)
		settled.SessionID = roaming.SessionID
		expectRate(ctx, settled, handshake+count)
	})

	It("count failed sign-ins together", checks, func(ctx SpecContext) {
		person := harness.Must(s.server.NewPerson(ctx, "base.user"))
		signIn := func(password string) int {
			return harness.Must(s.REST(s.server, "").Post(ctx, "/api/auth/login", mcp.Object{"username": person.Name, "password": password})).Status
		}
		for range 5 {
			Expect(signIn("not the password")).To(Equal(http.StatusUnauthorized))
		}
		Expect(atEach(func() int { return signIn(person.Password) })).To(HaveEach(http.StatusTooManyRequests))
	})
}
