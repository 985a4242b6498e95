package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
)

// Migrations are each NNNNN_name.sql, or a pair NNNNN_name.sqlite.sql and NNNNN_name.postgres.sql.
//
//go:embed migrations/*.sql
var Migrations embed.FS

func (db *DB) migrate(ctx context.Context) error {
	provider, err := db.migrations()
	if err != nil {
		return fmt.Errorf("loading migrations: %w", err)
	}
	sources := provider.ListSources()
	known := sources[len(sources)-1].Version
	// goose has no lock for SQLite. Of two processes that start on one new file, the loser's
	// step fails as a whole, and it goes on from where the winner has got to.
	for range len(sources) + 2 {
		// Asking first keeps an ordinary start from taking the migration lock.
		var current int64
		_ = db.QueryRow(ctx, "SELECT COALESCE(MAX(version_id), 0) FROM goose_db_version").Scan(&current)
		if current > known {
			return fmt.Errorf("the database is from a newer release of obop (format %d; this one reads up to %d): upgrade obop", current, known)
		}
		if current == known {
			return nil
		}
		if err = db.up(ctx, provider); err == nil {
			return nil
		}
		if db.Dialect == Postgres || errors.Is(err, ctx.Err()) {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return fmt.Errorf("migrating the database: %w", err)
}

// up applies what is pending. On PostgreSQL, a transaction beside it keeps other processes waiting:
// goose's own lock belongs to a session, which a pooler does not keep between transactions.
func (db *DB) up(ctx context.Context, provider *goose.Provider) error {
	if db.Dialect == SQLite {
		_, err := provider.Up(ctx)
		return err
	}
	return db.Write(ctx, func(locked context.Context) error {
		if err := db.Lock(locked, "migrations"); err != nil {
			return err
		}
		_, err := provider.Up(ctx)
		return err
	})
}

// refuseForeign keeps a wrong URL from adding tables to another program's database. The first
// migration makes catalogue, and only goose's own table comes before it.
func (db *DB) refuseForeign(ctx context.Context) error {
	tables := db.Pick(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'`, `
		SELECT relname::text AS name FROM pg_class c
		WHERE relkind IN ('r', 'p') AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
			AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE objid = c.oid AND deptype = 'e')`)
	var table string
	err := db.writer.QueryRowContext(ctx, "SELECT name FROM ("+tables+
		") t WHERE name <> 'goose_db_version' ORDER BY name <> 'catalogue', name LIMIT 1").Scan(&table)
	switch {
	case IsMissing(err), err == nil && table == "catalogue":
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("it is not obop's, and has the table %q: name a new or empty database", table)
}

func (db *DB) migrations() (*goose.Provider, error) {
	files, err := fs.Sub(Migrations, "migrations")
	if err != nil {
		return nil, err
	}
	foreign, err := fs.Glob(files, db.Pick("*.postgres.sql", "*.sqlite.sql"))
	if err != nil {
		return nil, err
	}
	dialect := goose.DialectSQLite3
	if db.Dialect == Postgres {
		dialect = goose.DialectPostgres
	}
	return goose.NewProvider(dialect, db.writer, files, goose.WithExcludeNames(foreign))
}
