package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
)

// What one connection keeps. Filters make query texts without end, so when it is full it starts again.
const (
	maxStatements    = 128
	maxStatementText = 4 << 10
)

// sqliteConn is what database/sql uses of the driver's connection.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.QueryerContext
	driver.ExecerContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtQueryContext
	driver.StmtExecContext
}

// keepingConnector makes SQLite connections that keep their prepared statements, within
// transactions too. Preparing a short statement costs several times as much as running it.
type keepingConnector struct{ driver.Connector }

func (k keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := k.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn, ok := opened.(sqliteConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("%T lacks a method of a connection", opened), opened.Close())
	}
	return &keepingConn{conn, map[string]sqliteStatement{}}, nil
}

// keepingConn relies on the rule of Each: no statement runs while the rows of another are open.
type keepingConn struct {
	sqliteConn
	statements map[string]sqliteStatement
}

func (c *keepingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if len(query) > maxStatementText {
		return c.sqliteConn.QueryContext(ctx, query, args)
	}
	statement, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args)
}

func (c *keepingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if len(query) > maxStatementText {
		return c.sqliteConn.ExecContext(ctx, query, args)
	}
	statement, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args)
}

func (c *keepingConn) statement(ctx context.Context, query string) (sqliteStatement, error) {
	if kept := c.statements[query]; kept != nil {
		return kept, nil
	}
	if len(c.statements) == maxStatements {
		c.forget()
	}
	prepared, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	statement, ok := prepared.(sqliteStatement)
	if !ok {
		return nil, errors.Join(fmt.Errorf("%T lacks a method of a statement", prepared), prepared.Close())
	}
	c.statements[query] = statement
	return statement, nil
}

func (c *keepingConn) forget() {
	for _, statement := range c.statements {
		_ = statement.Close() // only repeats the error of its last run
	}
	clear(c.statements)
}

func (c *keepingConn) Close() error {
	c.forget()
	return c.sqliteConn.Close()
}
