// Package storetest gives tests an empty, migrated database of each kind.
package storetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/mcpconform/server/internal/store"
)

// postgresVariable names a server on which tests may create databases. `make test` sets it.
const postgresVariable = "OBOP_TEST_POSTGRES_URL"

// Each runs test once on SQLite and once on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, db *store.DB)) {
	t.Helper()
	EachURL(t, func(t *testing.T, url string) { test(t, Open(t, url)) })
}

// EachURL is Each for tests that open the database themselves.
func EachURL(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLiteURL(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, PostgresURL(t)) })
}

// Open opens url until the test ends.
func Open(tb testing.TB, url string) *store.DB {
	tb.Helper()
	db, err := store.Open(tb.Context(), url)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() })
	return db
}

// SQLiteURL names a file that does not exist yet.
func SQLiteURL(tb testing.TB) string {
	tb.Helper()
	return "sqlite://" + filepath.Join(tb.TempDir(), "obop.db")
}

// PostgresURL creates a database that is dropped when the test ends. Without a server it
// skips the test, except in CI.
func PostgresURL(tb testing.TB) string {
	tb.Helper()
	server := os.Getenv(postgresVariable)
	if server == "" {
		if os.Getenv("CI") != "" {
			tb.Fatalf("%s is not set: run `make test`", postgresVariable)
		}
		tb.Skipf("%s is not set: `make test` starts a PostgreSQL server", postgresVariable)
	}
	address, err := url.Parse(server)
	if err != nil {
		tb.Fatalf("%s is not a URL", postgresVariable)
	}
	name := "test_" + strings.ToLower(rand.Text())
	administer(tb, server, "CREATE DATABASE "+name)
	tb.Cleanup(func() { administer(tb, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = name
	return address.String()
}

// SetDefault changes a setting for the later connections to a database from PostgresURL.
func SetDefault(tb testing.TB, databaseURL, setting, value string) {
	tb.Helper()
	address, err := url.Parse(databaseURL)
	if err != nil {
		tb.Fatal(err)
	}
	administer(tb, os.Getenv(postgresVariable), fmt.Sprintf("ALTER DATABASE %s SET %s = '%s'", strings.TrimPrefix(address.Path, "/"), setting, value))
}

// Migration returns the statements of a migration, for a test that has undone it.
func Migration(tb testing.TB, name string) string {
	tb.Helper()
	text, err := store.Migrations.ReadFile("migrations/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func administer(tb testing.TB, server, statement string) {
	tb.Helper()
	ctx := context.WithoutCancel(tb.Context())
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, statement); err != nil {
		tb.Fatal(err)
	}
}
