package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"
)

// attempts is how often a transaction that PostgreSQL chose as a deadlock's victim is run.
const attempts = 5

type transactionKey struct{}

type transaction struct {
	*sql.Tx
	afterCommit []func()
}

func transactionIn(ctx context.Context) *transaction {
	tx, _ := ctx.Value(transactionKey{}).(*transaction)
	return tx
}

// kept marks a refusal whose transaction commits all the same.
type kept struct{ error }

func (k kept) Unwrap() error { return k.error }

// Keep makes Write commit and still return refusal, through every enclosing Write: for
// spent codes, failure counters and other traces that a refused request must leave.
func Keep(refusal error) error { return kept{refusal} }

func commits(err error) bool {
	_, keep := errors.AsType[kept](err)
	return err == nil || keep
}

// Write runs work in a transaction, or in a savepoint of the one that ctx carries, and undoes
// it on error. work may run again, and must use only the context it is given.
//
// SQLite has one writer at a time. PostgreSQL reads committed data, so work that checks and
// then writes calls Lock first, or makes the check part of its UPDATE.
func (db *DB) Write(ctx context.Context, work func(ctx context.Context) error) error {
	return db.write(ctx, db.writer, work)
}

// WriteAside is Write for the bookkeeping of a read, which must not queue behind other writes. On
// SQLite it fails at once if another is under way, and a power cut may undo it. On PostgreSQL it
// has connections of its own.
func (db *DB) WriteAside(ctx context.Context, work func(ctx context.Context) error) error {
	return db.write(ctx, db.aside, work)
}

func (db *DB) write(ctx context.Context, pool *sql.DB, work func(context.Context) error) error {
	if tx := transactionIn(ctx); tx != nil {
		return tx.savepoint(ctx, work)
	}
	options := &sql.TxOptions{}
	if db.Dialect == Postgres {
		options.Isolation = sql.LevelReadCommitted // whatever the database's default is
	}
	for attempt := 1; ; attempt++ {
		err := transact(ctx, pool, options, work)
		if postgresCode(err) != deadlockDetected || attempt == attempts {
			return err
		}
	}
}

// Snapshot runs reads that must agree with each other.
func (db *DB) Snapshot(ctx context.Context, work func(ctx context.Context) error) error {
	if transactionIn(ctx) != nil {
		return work(ctx)
	}
	options := &sql.TxOptions{ReadOnly: true}
	if db.Dialect == Postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	return transact(ctx, db.readers, options, work)
}

// Lock makes other transactions that lock the same name wait until this one ends.
func (db *DB) Lock(ctx context.Context, name string) error {
	return db.lock(ctx, "pg_advisory_xact_lock", name)
}

// LockShared is Lock among transactions that need not wait for each other, only for those that Lock.
func (db *DB) LockShared(ctx context.Context, name string) error {
	return db.lock(ctx, "pg_advisory_xact_lock_shared", name)
}

func (db *DB) lock(ctx context.Context, function, name string) error {
	if transactionIn(ctx) == nil {
		return errors.New("locking outside a transaction")
	}
	if db.Dialect == SQLite {
		return nil
	}
	_, err := db.Exec(ctx, "SELECT "+function+"(hashtextextended($1, 0))", name)
	return err
}

// AfterCommit runs then once the transaction in ctx has committed, or now if there is none.
func AfterCommit(ctx context.Context, then func()) {
	if tx := transactionIn(ctx); tx != nil {
		tx.afterCommit = append(tx.afterCommit, then)
		return
	}
	then()
}

func transact(ctx context.Context, pool *sql.DB, options *sql.TxOptions, work func(context.Context) error) (outcome error) {
	conn, sqlTx, err := begin(ctx, pool, options)
	if err != nil {
		return classify(err)
	}
	defer func() {
		_ = sqlTx.Rollback()
		if postgresCode(outcome) == readOnly {
			// It would stay so after the setting is lifted, or another server is promoted.
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		}
		_ = conn.Close()
	}()
	tx := &transaction{Tx: sqlTx}
	outcome = work(context.WithValue(ctx, transactionKey{}, tx))
	if !commits(outcome) {
		return outcome
	}
	if err := sqlTx.Commit(); err != nil {
		return classifyCommit(err)
	}
	for _, then := range tx.afterCommit {
		then()
	}
	return outcome
}

// begin waits a bounded time for a connection, and replaces those that a database restart broke.
func begin(ctx context.Context, pool *sql.DB, options *sql.TxOptions) (*sql.Conn, *sql.Tx, error) {
	waiting, cancel := context.WithTimeout(ctx, busyTimeout+time.Second)
	defer cancel()
	for stale := pool.Stats().Idle; ; stale-- {
		conn, err := pool.Conn(waiting)
		if err != nil {
			return nil, nil, err
		}
		tx, err := conn.BeginTx(ctx, options)
		if err == nil {
			return conn, tx, nil
		}
		_ = conn.Close()
		if stale <= 0 || !disconnected(err) {
			return nil, nil, err
		}
	}
}

func (tx *transaction) savepoint(ctx context.Context, work func(context.Context) error) error {
	if _, err := tx.ExecContext(ctx, "SAVEPOINT step"); err != nil {
		return classify(err)
	}
	hooks := len(tx.afterCommit)
	outcome := work(ctx)
	if !commits(outcome) {
		tx.afterCommit = tx.afterCommit[:hooks]
		if _, err := tx.ExecContext(ctx, "ROLLBACK TO step"); err != nil {
			return classify(err)
		}
	}
	if _, err := tx.ExecContext(ctx, "RELEASE step"); err != nil {
		return classify(err)
	}
	return outcome
}
