package store

import (
	"context"
	"errors"
	"fmt"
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
	pooled, err := isPooled(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connecting to PostgreSQL: %w", err)
	}
	// A named statement saves two thirds of a read's work. But it does not follow its connection
	// through a pooler, and a plan made for a small table would read all of it for each row of an import.
	reading, writing := *config, *config
	if writing.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		writing.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	if pooled {
		reading = writing
	}
	db := &DB{
		Dialect: Postgres,
		readers: newPool(stdlib.GetConnector(reading), postgresReaders),
		writer:  newPool(stdlib.GetConnector(writing), postgresWriters),
		aside:   newPool(stdlib.GetConnector(writing), postgresAside),
	}
	if err := db.refuseForeign(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("connecting to PostgreSQL: %w", err), db.Close())
	}
	return db, nil
}

// isPooled recognises a pooler such as PgBouncer by the process id that it makes up for its client.
func isPooled(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	var backend int64
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&backend)
	return backend != int64(conn.PgConn().PID()), errors.Join(err, conn.Close(ctx))
}

// postgresCode returns the SQLSTATE in err's chain, or "".
func postgresCode(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}
