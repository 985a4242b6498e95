package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
)

// ErrNoRows is what Row.Scan returns when the query matched nothing.
var ErrNoRows = sql.ErrNoRows

// Scanner reads the columns of one row.
type Scanner interface {
	Scan(dest ...any) error
}

// querier is what a pool and a transaction have in common.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Exec runs a statement that writes, and returns the number of rows it changed.
func (db *DB) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	if tx := transactionIn(ctx); tx != nil {
		return affected(tx.ExecContext(ctx, query, args...))
	}
	var changed int64
	err := db.Write(ctx, func(ctx context.Context) (err error) {
		changed, err = db.Exec(ctx, query, args...)
		return err
	})
	return changed, err
}

func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, classify(err)
	}
	return result.RowsAffected()
}

// Each calls read for every row. read must not query: the connection is busy until Each
// returns. A statement that writes and returns rows needs a context from Write.
func (db *DB) Each(ctx context.Context, query string, args []any, read func(Scanner) error) error {
	var from querier = db.readers
	if tx := transactionIn(ctx); tx != nil {
		from = tx
	}
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return classify(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := read(rows); err != nil {
			return err
		}
	}
	return classify(rows.Err())
}

// All returns what read makes of every row, under the rules of Each. The slice is never nil.
func All[T any](ctx context.Context, db *DB, read func(Scanner) (T, error), query string, args ...any) ([]T, error) {
	all := []T{}
	err := db.Each(ctx, query, args, func(row Scanner) error {
		item, err := read(row)
		all = append(all, item)
		return err
	})
	return all, err
}

// Row is a query for at most one row. It runs when scanned.
type Row func(dest ...any) error

// Scan runs the query, and returns ErrNoRows if it matched nothing.
func (r Row) Scan(dest ...any) error { return r(dest...) }

// QueryRow asks for at most one row, under the rules of Each.
func (db *DB) QueryRow(ctx context.Context, query string, args ...any) Row {
	return func(dest ...any) error {
		missing := ErrNoRows
		if err := db.Each(ctx, query, args, func(row Scanner) error {
			missing = nil
			return row.Scan(dest...)
		}); err != nil {
			return err
		}
		return missing
	}
}

// IsMissing reports whether err says that a query matched nothing.
func IsMissing(err error) bool { return errors.Is(err, ErrNoRows) }

// Args collects the parameters of a query while its text is built.
type Args []any

// Add appends values and returns their placeholders, separated by commas.
func (a *Args) Add(values ...any) string {
	places := make([]string, len(values))
	for i, value := range values {
		*a = append(*a, value)
		places[i] = "$" + strconv.Itoa(len(*a))
	}
	return strings.Join(places, ",")
}
