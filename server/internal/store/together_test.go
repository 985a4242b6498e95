package store

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/command"
)

// together runs works as one group, and returns their outcomes and the catalogue's version.
func together(t *testing.T, works ...func(context.Context, *DB) error) (outcomes []error, version int) {
	t.Helper()
	g := NewWithT(t)
	db, err := Open(t.Context(), "sqlite://"+filepath.Join(t.TempDir(), "obop.db"))
	g.Expect(err).NotTo(HaveOccurred())
	defer db.Close()
	waiting := func() int {
		db.group.mu.Lock()
		defer db.group.mu.Unlock()
		return len(db.group.waiting)
	}
	abandoned, abandon := context.WithCancel(t.Context())
	abandon()
	outcomes, done := make([]error, len(works)), make(chan struct{}, len(works))
	db.group.leading <- struct{}{}
	for i, work := range works {
		go func() {
			defer func() {
				if recover() != nil {
					outcomes[i] = errors.New("panicked")
				}
				done <- struct{}{}
			}()
			outcomes[i] = db.WriteTogether(abandoned, func(ctx context.Context) error { return work(ctx, db) })
		}()
		g.Eventually(waiting, "10s").Should(Equal(i + 1))
	}
	<-db.group.leading
	for range works {
		<-done
	}
	g.Expect(db.QueryRow(t.Context(), "SELECT version FROM catalogue").Scan(&version)).To(Succeed())
	return outcomes, version
}

func countUp(ctx context.Context, db *DB) error {
	_, err := db.Exec(ctx, "UPDATE catalogue SET version = version + 1")
	return err
}

func TestWaitingWritesShareADurableCommitWithoutTheOneThatFails(t *testing.T) {
	const synchronousFull = 2
	g := NewWithT(t)
	var committed []*transaction
	var synchronous int
	succeed := func(ctx context.Context, db *DB) error {
		AfterCommit(ctx, func() { committed = append(committed, transactionIn(ctx)) })
		return errors.Join(countUp(ctx, db), db.QueryRow(ctx, "PRAGMA synchronous").Scan(&synchronous))
	}
	fail := func(ctx context.Context, db *DB) error { return errors.Join(countUp(ctx, db), errors.ErrUnsupported) }

	outcomes, version := together(t, succeed, fail, succeed)
	g.Expect(outcomes).To(HaveExactElements(Succeed(), MatchError(errors.ErrUnsupported), Succeed()))
	g.Expect(version).To(Equal(3))
	g.Expect(committed).To(And(HaveLen(2), HaveEach(BeIdenticalTo(committed[0]))))
	g.Expect(synchronous).To(Equal(synchronousFull))
}

func TestRefusedWritesMakeTheirNeighboursRunAgainOnlyOnce(t *testing.T) {
	g, refusal, runs := NewWithT(t), command.BadRequest("no room"), 0
	succeed := func(ctx context.Context, db *DB) error {
		runs++
		return countUp(ctx, db)
	}
	refuse := func(ctx context.Context, db *DB) error { return errors.Join(countUp(ctx, db), refusal) }

	outcomes, version := together(t, succeed, refuse, refuse, refuse, countUp, refuse)
	refused := MatchError(refusal)
	g.Expect(outcomes).To(HaveExactElements(Succeed(), refused, refused, refused, Succeed(), refused))
	g.Expect(version).To(Equal(3))
	g.Expect(runs).To(Equal(2))
}

func TestNoWriteSucceedsWhenTheSharedCommitDoesNot(t *testing.T) {
	for name, spoil := range map[string]func(context.Context, *DB) error{
		"a panic": func(context.Context, *DB) error { panic("a bug") },
		"a refused commit": func(ctx context.Context, db *DB) error {
			_, err := db.Exec(ctx, "PRAGMA defer_foreign_keys = ON; INSERT INTO mask_counters VALUES ('nobody', 1)")
			return err
		},
	} {
		outcomes, version := together(t, countUp, spoil, countUp)
		NewWithT(t).Expect(outcomes).To(HaveEach(HaveOccurred()), name)
		NewWithT(t).Expect(version).To(Equal(1), name)
	}
}
