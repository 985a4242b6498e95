package store

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"example.com/mcpconform/server/internal/command"
)

// commitGroup holds the writes that wait to share a commit.
type commitGroup struct {
	// leading is full while one of them is running the others.
	leading chan struct{}

	mu      sync.Mutex
	waiting []*groupedWrite
}

type groupedWrite struct {
	work    func(context.Context) error
	outcome chan error
	// refusal is why the transaction went on without it.
	refusal error
}

// WriteTogether is Write for short work that needs nothing from its context but the transaction, and
// does not use Keep. On SQLite, calls that wait for the writer share one commit, which is most of their
// cost. Each returns once that is on disk, and none can be cancelled.
func (db *DB) WriteTogether(ctx context.Context, work func(ctx context.Context) error) error {
	if db.Dialect != SQLite || transactionIn(ctx) != nil {
		return db.Write(ctx, work)
	}
	own, group := &groupedWrite{work: work, outcome: make(chan error, 1)}, &db.group
	group.mu.Lock()
	group.waiting = append(group.waiting, own)
	group.mu.Unlock()
	select {
	case err := <-own.outcome:
		return err
	case group.leading <- struct{}{}:
	}
	defer func() { <-group.leading }()
	if len(own.outcome) == 0 {
		runtime.Gosched() // so that requests which are ready to run can join
		db.commitWaiting(context.WithoutCancel(ctx))
	}
	return <-own.outcome
}

// commitWaiting gives an outcome to every write that is waiting. One that fails undoes the
// transaction, and the others run again without it. They then get a savepoint each, or every
// further refusal would repeat all the work before it.
func (db *DB) commitWaiting(ctx context.Context) {
	db.group.mu.Lock()
	writes := db.group.waiting
	db.group.waiting = nil
	db.group.mu.Unlock()
	outcome := errors.New("a write that shared this commit has panicked")
	defer func() {
		for _, write := range writes {
			write.outcome <- cmp.Or(outcome, write.refusal)
		}
	}()
	for savepoints := false; len(writes) > 0; savepoints = true {
		failed, err := db.commit(ctx, writes, savepoints)
		if failed < 0 {
			outcome = err
			return
		}
		writes[failed].outcome <- err
		writes = slices.Delete(writes, failed, failed+1)
	}
}

// commit runs writes in one transaction. failed is the index of the one that undid it, or -1.
func (db *DB) commit(ctx context.Context, writes []*groupedWrite, savepoints bool) (failed int, err error) {
	failed = -1
	err = db.Write(ctx, func(ctx context.Context) error {
		for i, write := range writes {
			var err error
			if !savepoints {
				err = write.work(ctx)
			} else if write.refusal = db.Write(ctx, write.work); !command.IsCallersFault(write.refusal) {
				err = write.refusal // After a failure of its own, SQLite may have ended the transaction.
			}
			if err != nil {
				failed = i
				return err
			}
		}
		return nil
	})
	return failed, err
}
