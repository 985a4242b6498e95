// Package store connects to SQLite or PostgreSQL and hides how they differ.
//
// A transaction travels in the context: every query made with the context that Write or
// Snapshot hands out belongs to it. Queries number their parameters $1, $2, … on both
// databases, and times are Unix milliseconds from the server's clock.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"example.com/mcpconform/server/internal/writable"
)

// Dialect names a database engine.
type Dialect string

// The supported engines.
const (
	SQLite   Dialect = "sqlite"
	Postgres Dialect = "postgres"
)

// DB is an open, migrated database.
type DB struct {
	Dialect Dialect
	// Path is the SQLite file; empty in memory and on PostgreSQL.
	Path string

	// aside is the pool of WriteAside.
	readers, writer, aside *sql.DB
	// anchor keeps an in-memory database alive while the pools replace connections.
	anchor *sql.Conn
	group  commitGroup
}

// Open connects to sqlite://PATH, postgres://… or memory:, and applies pending migrations.
func Open(ctx context.Context, url string) (*DB, error) {
	db, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func connect(ctx context.Context, url string) (*DB, error) {
	if path, ok := strings.CutPrefix(url, "sqlite://"); ok && path != "" {
		// SQLite would open such a file for reading, and fail only at the first write.
		for _, file := range []string{path, path + "-wal", path + "-shm"} {
			if err := writable.File(file); err != nil {
				return nil, fmt.Errorf("opening the database: %w", err)
			}
		}
		return openSQLiteFile(ctx, path)
	}
	switch {
	case url == "memory:":
		return openSQLiteMemory(ctx)
	case strings.HasPrefix(url, "postgres://"), strings.HasPrefix(url, "postgresql://"):
		return openPostgres(ctx, url)
	}
	// The URL is not repeated: it may hold a password.
	return nil, errors.New("the database URL must be sqlite://FILE, postgres://USER:PASSWORD@HOST/NAME or memory: (with the colon)")
}

// Close ends all connections.
func (db *DB) Close() error {
	var err error
	if db.anchor != nil {
		err = db.anchor.Close()
	}
	if err = errors.Join(err, db.readers.Close(), db.aside.Close(), db.writer.Close()); err != nil {
		return fmt.Errorf("closing the database: %w", err)
	}
	return nil
}

func newPool(connector driver.Connector, size int) *sql.DB {
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool
}

// Readers is how many reads can run at once.
func (db *DB) Readers() int { return db.readers.Stats().MaxOpenConnections }

// Brief returns the context for a read that an index answers at once. On SQLite it cannot be
// cancelled: watching for that takes two goroutines, which cost more than such a read.
func (db *DB) Brief(ctx context.Context) context.Context {
	if db.Dialect == SQLite {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

// Pick returns the piece of SQL written for this database.
func (db *DB) Pick(sqlite, postgres string) string {
	if db.Dialect == Postgres {
		return postgres
	}
	return sqlite
}
