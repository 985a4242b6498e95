package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// Writers have their own pool, so that reads go on while writers wait for a lock.
	postgresReaders = 8
	postgresWriters = 6
	postgresAside   = 2
	connectTimeout  = 5 * time.Second
)

func openPostgres(ctx context.Context, url string) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// pgx's message would quote the URL, password and all, where it cannot tell the parts apart.
		return nil, errors.New("the PostgreSQL URL cannot be read: expected postgres://USER:PASSWORD@HOST:PORT/NAME, with special characters percent-encoded, and valid options (sslmode, sslrootcert, …) after any ?")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	// A named statement would not follow its connection through a pooler such as PgBouncer. It would
	// also keep a plan made while a table was small, and read all of it for each row of an import.
	if !strings.Contains(url, "default_query_exec_mode=") {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	connector := stdlib.GetConnector(*config)
	db := &DB{
		Dialect: Postgres,
		readers: newPool(connector, postgresReaders),
		writer:  newPool(connector, postgresWriters),
		aside:   newPool(connector, postgresAside),
	}
	if err := db.refuseForeign(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("connecting to PostgreSQL: %w", err), db.Close())
	}
	return db, nil
}

// postgresCode returns the SQLSTATE in err's chain, or "".
func postgresCode(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}
