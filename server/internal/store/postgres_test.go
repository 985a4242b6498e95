package store_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/store/storetest"
)

// A pooler in transaction mode hands the session to another client after each transaction.
func TestNothingIsLeftInAPostgreSQLSession(t *testing.T) {
	g, db := NewWithT(t), storetest.Open(t, storetest.PostgresURL(t))
	g.Expect(db.Write(t.Context(), func(ctx context.Context) error {
		g.Expect(bump(ctx, db, 1)).To(Succeed())
		var prepared int
		g.Expect(db.QueryRow(ctx, "SELECT COUNT(*) FROM pg_prepared_statements").Scan(&prepared)).To(Succeed())
		g.Expect(prepared).To(BeZero())
		return nil
	})).To(Succeed())
}

func TestWritesSeeOthersCommitsWhateverTheDefaultIsolation(t *testing.T) {
	g, url := NewWithT(t), storetest.PostgresURL(t)
	storetest.SetDefault(t, url, "default_transaction_isolation", "repeatable read")
	db := storetest.Open(t, url)
	g.Expect(db.Write(t.Context(), func(ctx context.Context) error {
		g.Expect(db.Lock(ctx, "version")).To(Succeed())
		g.Expect(bump(t.Context(), db, 1)).To(Succeed())
		return bump(ctx, db, 10)
	})).To(Succeed())
	g.Expect(bumps(t, db)).To(Equal(11))
}
