package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	sqlite3 "modernc.org/sqlite/lib"

	"example.com/mcpconform/server/internal/command"
)

// PostgreSQL's SQLSTATE codes.
const (
	deadlockDetected = "40P01"
	readOnly         = "25006"
	queryCanceled    = "57014"
	// PostgreSQL's text holds neither NUL nor invalid UTF-8.
	badEncoding    = "22021"
	untranslatable = "22P05"
)

// classify turns a passing failure of the database into a refusal that invites a retry.
func classify(err error) error {
	if err == nil {
		return nil
	}
	lite, state := sqliteCode(err)&0xff, postgresCode(err)
	switch {
	case lite == sqlite3.SQLITE_BUSY, lite == sqlite3.SQLITE_LOCKED, state == deadlockDetected:
		return unavailable("storage_busy", "the database is busy", err)
	case errors.Is(err, context.DeadlineExceeded), lite == sqlite3.SQLITE_INTERRUPT, state == queryCanceled:
		return unavailable("storage_timeout", "the database did not answer in time", err)
	case lite == sqlite3.SQLITE_FULL, lite == sqlite3.SQLITE_IOERR, lite == sqlite3.SQLITE_READONLY,
		state == readOnly, strings.HasPrefix(state, "53"):
		return unavailable("storage_unavailable", "the database cannot be written: it is full, read-only or out of resources", err)
	case disconnected(err):
		return unavailable("storage_unavailable", "the database cannot be reached", err)
	case state == badEncoding, state == untranslatable:
		return command.BadRequest("text must be UTF-8 without the NUL character")
	}
	return err
}

// IsUnavailable reports whether err is a passing failure of the database.
func IsUnavailable(err error) bool {
	refusal := command.AsError(err)
	return refusal != nil && refusal.Status == http.StatusServiceUnavailable
}

// classifyCommit is classify for the one moment when a lost answer may hide a success.
func classifyCommit(err error) error {
	failure := classify(err)
	if refusal := command.AsError(failure); refusal != nil {
		refusal.Applied = "unknown"
	}
	return failure
}

func disconnected(err error) bool {
	state := postgresCode(err)
	_, network := errors.AsType[*net.OpError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || strings.HasPrefix(state, "08") || strings.HasPrefix(state, "57P") ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func unavailable(code, message string, cause error) *command.Error {
	return &command.Error{
		Status: http.StatusServiceUnavailable, Code: code, Message: message,
		Applied: "none", RetryAfter: time.Second, Cause: cause,
	}
}
