package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// busyTimeout is how long a writer waits for another, in this process or beside it.
const busyTimeout = 10 * time.Second

func openSQLiteFile(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("locating the database: %w", err)
	}
	if err := createPrivate(path); err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	db, err := openSQLite("file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=foreign_keys(1)")
	if err != nil {
		return nil, err
	}
	db.Path = path
	if err = db.refuseForeign(ctx); err == nil {
		err = db.enterWAL(ctx)
	}
	if code := sqliteCode(err) & 0xff; code == sqlite3.SQLITE_CANTOPEN || code == sqlite3.SQLITE_READONLY {
		err = fmt.Errorf("%w: it must be a file that this user can write, in a folder that they can write", err)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database %s: %w", path, err), db.Close())
	}
	return db, nil
}

// createPrivate makes a missing file readable by its owner alone. An existing file is never
// opened: closing it would drop the POSIX locks that SQLite holds on it in this process.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// enterWAL retries because SQLite does not wait for the lock that changing the mode needs.
func (db *DB) enterWAL(ctx context.Context) error {
	deadline := time.Now().Add(busyTimeout)
	for {
		_, err := db.writer.ExecContext(ctx, "PRAGMA journal_mode=WAL")
		if sqliteCode(err)&0xff != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func openSQLiteMemory(ctx context.Context) (*DB, error) {
	db, err := openSQLite("file:/" + rand.Text() + "?vfs=memdb&_pragma=foreign_keys(1)")
	if err != nil {
		return nil, err
	}
	// Without a WAL, readers would be in the way of a write that does not wait.
	_ = db.aside.Close()
	db.aside = db.writer
	if db.anchor, err = db.readers.Conn(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database in memory: %w", err), db.Close())
	}
	return db, nil
}

func openSQLite(dsn string) (*DB, error) {
	// A commit is as durable without the file's timestamps. Systems that lack the call keep fsync.
	_, _ = sqlite.Fdatasync(true)
	patient := fmt.Sprintf("%s&_pragma=busy_timeout(%d)", dsn, busyTimeout.Milliseconds())
	readers, readersErr := sqlite.NewConnector(patient + "&_pragma=query_only(1)")
	writer, writerErr := sqlite.NewConnector(patient + "&_txlock=immediate&_pragma=synchronous(FULL)")
	aside, asideErr := sqlite.NewConnector(dsn + "&_txlock=immediate&_pragma=synchronous(NORMAL)")
	if err := cmp.Or(readersErr, writerErr, asideErr); err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return &DB{
		Dialect: SQLite,
		readers: newPool(keepingConnector{readers}, min(16, max(4, 2*runtime.GOMAXPROCS(0)))),
		writer:  newPool(keepingConnector{writer}, 1),
		aside:   newPool(keepingConnector{aside}, 1),
		group:   commitGroup{leading: make(chan struct{}, 1)},
	}, nil
}

// sqliteCode returns the extended result code in err's chain, or 0.
func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return 0
}
