package limits_test

import (
	"context"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/limits"
)

func TestACredentialWithManyReadsHoldsOnePlaceInTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, turns := NewWithT(t), limits.NewTurns(1)
		started := make(chan string)
		for _, credential := range []string{"greedy", "greedy", "greedy", "greedy", "modest"} {
			go func() { _ = turns.Take(t.Context(), credential, func() { started <- credential }) }()
			synctest.Wait()
		}
		gone, leave := context.WithCancel(t.Context())
		leave()
		g.Expect(turns.Take(gone, "late", t.Fail)).To(HaveField("Code", "busy"))

		g.Expect([]string{<-started, <-started, <-started, <-started, <-started}).
			To(Equal([]string{"greedy", "modest", "greedy", "greedy", "greedy"}))
	})
}
