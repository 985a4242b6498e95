package dispatch_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/dispatch"
	"example.com/mcpconform/server/internal/limits"
	"example.com/mcpconform/server/internal/masking"
	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/store/storetest"
)

// read is a command that keeps a connection until work returns.
func read(db *store.DB, id string, scans bool, work func()) *command.Command {
	task := command.Task{Scans: scans, Run: func(ctx context.Context) (command.Result, error) {
		return command.Result{}, db.Snapshot(ctx, func(context.Context) error {
			work()
			return nil
		})
	}}
	return &command.Command{
		ID: id, ReadOnly: true, Allowed: func(command.Caller) bool { return true },
		Prepare: func(context.Context, command.Call) (command.Task, error) { return task, nil },
	}
}

func TestEndlessSearchesOfOneTokenLeaveRoomForOthers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		g, catalogue := NewWithT(t), &command.Catalogue{}
		d := dispatch.New(dispatch.Options{
			DB: db, Vaults: masking.New(db, nil, time.Now),
			Catalogue: func(context.Context, int64) (*command.Catalogue, error) { return catalogue, nil },
		})
		var running atomic.Int32
		ending, end := context.WithCancel(t.Context())
		d.Add(read(db, "get", false, func() {}), read(db, "search", true, func() {}), read(db, "endless", true, func() {
			running.Add(1)
			<-ending.Done()
		}))
		call := func(token, id string) error {
			_, err := d.Call(t.Context(), dispatch.Request{Caller: command.Caller{Kind: command.AgentToken, AccountID: token, CredentialID: token}, Command: id})
			return err
		}
		outcomes := make(chan error, limits.MaxQueued+1)
		for range cap(outcomes) {
			go func() { outcomes <- call("greedy", "endless") }()
		}
		g.Eventually(outcomes, time.Minute).Should(Receive(HaveField("Status", http.StatusTooManyRequests)))
		g.Eventually(running.Load, time.Minute).ShouldNot(BeZero())

		g.Expect([]error{call("greedy", "get"), call("other", "get"), call("other", "search")}).To(HaveEach(Succeed()))
		g.Expect(running.Load()).To(BeEquivalentTo(1))
		end()
		for range limits.MaxQueued {
			g.Expect(<-outcomes).To(Succeed())
		}
	})
}
