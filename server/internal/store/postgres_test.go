package store_test

import (
	"context"
	"io"
	"net"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/store/storetest"
)

// behindPooler relays to a database, and makes up the id of its process as PgBouncer does.
func behindPooler(t *testing.T, databaseURL string) string {
	t.Helper()
	g := NewWithT(t)
	address, err := url.Parse(databaseURL)
	g.Expect(err).NotTo(HaveOccurred())
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = listener.Close() })
	go func(upstream string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(t.Context(), client, upstream)
		}
	}(address.Host)
	address.Host, address.RawQuery = listener.Addr().String(), "sslmode=disable"
	return address.String()
}

func relay(ctx context.Context, client net.Conn, upstream string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", upstream)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	messages := pgproto3.NewFrontend(server, nil)
	for message, err := messages.Receive(); err == nil; message, err = messages.Receive() {
		if key, is := message.(*pgproto3.BackendKeyData); is {
			key.ProcessID++
		}
		encoded, _ := message.Encode(nil)
		_, _ = client.Write(encoded)
	}
}

// A pooler in transaction mode hands the session to another client after each transaction.
func TestOnlyDirectReadsLeaveStatementsInASession(t *testing.T) {
	g, direct := NewWithT(t), storetest.PostgresURL(t)
	prepared := func(transact func(context.Context, func(context.Context) error) error, db *store.DB) (count int) {
		g.Expect(transact(t.Context(), func(ctx context.Context) error {
			return db.QueryRow(ctx, "SELECT COUNT(*) FROM pg_prepared_statements").Scan(&count)
		})).To(Succeed())
		return count
	}
	db := storetest.Open(t, behindPooler(t, direct))
	g.Expect([]int{prepared(db.Snapshot, db), prepared(db.Write, db)}).To(HaveEach(BeZero()))
	db = storetest.Open(t, direct)
	g.Expect(prepared(db.Snapshot, db)).NotTo(BeZero())
	g.Expect(prepared(db.Write, db)).To(BeZero())
}

func TestWritesSeeOthersCommitsWhateverTheDefaultIsolation(t *testing.T) {
	g, database := NewWithT(t), storetest.PostgresURL(t)
	storetest.SetDefault(t, database, "default_transaction_isolation", "repeatable read")
	db := storetest.Open(t, database)
	g.Expect(db.Write(t.Context(), func(ctx context.Context) error {
		g.Expect(db.Lock(ctx, "version")).To(Succeed())
		g.Expect(bump(t.Context(), db, 1)).To(Succeed())
		return bump(ctx, db, 10)
	})).To(Succeed())
	g.Expect(bumps(t, db)).To(Equal(11))
}
