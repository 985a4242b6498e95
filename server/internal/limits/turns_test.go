package limits_test

import (
	"context"
	"net/http"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/limits"
)

func agentOf(account, credential string) command.Caller {
	return command.Caller{Kind: command.AgentToken, AccountID: account, CredentialID: credential}
}

func TestOnePersonsAgentsLeaveRoomForTheirOwnerAndForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, turns := NewWithT(t), limits.NewTurns(2)
		slow := make(chan struct{})
		defer close(slow)
		for i := range 8 * limits.MaxQueued {
			go func() {
				_ = turns.Take(t.Context(), agentOf("ada", strconv.Itoa(i%8)), func(context.Context) { <-slow })
			}()
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		g.Expect(turns.Take(ctx, agentOf("bob", "his"), func(context.Context) {})).To(Succeed())
		g.Expect(turns.Take(ctx, command.Caller{Kind: command.SignIn, AccountID: "ada", CredentialID: "hers"}, func(context.Context) {})).To(Succeed())
		g.Expect(turns.Take(ctx, agentOf("ada", "0"), func(context.Context) { t.Fail() })).To(HaveField("Status", http.StatusTooManyRequests))
	})
}

func TestACredentialWithManyReadsHoldsOnePlaceInTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, turns := NewWithT(t), limits.NewTurns(1)
		started := make(chan string)
		for _, credential := range []string{"greedy", "greedy", "greedy", "greedy", "modest"} {
			go func() {
				_ = turns.Take(t.Context(), agentOf("ada", credential), func(context.Context) { started <- credential })
			}()
			synctest.Wait()
		}
		gone, leave := context.WithCancel(t.Context())
		leave()
		g.Expect(turns.Take(gone, agentOf("ada", "late"), func(context.Context) { t.Fail() })).To(HaveField("Code", "busy"))

		g.Expect([]string{<-started, <-started, <-started, <-started, <-started}).
			To(Equal([]string{"greedy", "modest", "greedy", "greedy", "greedy"}))
	})
}

func TestAReadOutlastsItsClientByASecondButNotItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, turns := NewWithT(t), limits.NewTurns(1)
		lasts := func(hangUp bool) time.Duration {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			start := time.Now()
			g.Expect(turns.Take(ctx, agentOf("ada", "hers"), func(ctx context.Context) {
				if hangUp {
					cancel()
				}
				<-ctx.Done()
			})).To(Succeed())
			return time.Since(start)
		}
		g.Expect(lasts(true)).To(Equal(time.Second))
		g.Expect(lasts(false)).To(Equal(time.Minute))
	})
}
