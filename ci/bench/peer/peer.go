// Package peer is the work that the servers compared with obop have in common, so that they
// differ only in their MCP layer. It is as cheap as database/sql allows: typed columns,
// prepared statements, and queries that cannot be cancelled.
//
// The servers on the SDKs are in another module, which has this file as a link: ci/peers/bench/peer.
package peer

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	_ "modernc.org/sqlite" // the driver that obop uses
)

// The files that a peer finds in its working directory.
const (
	DatabaseFile = "peer.db"
	// ToolsFile holds the result of obop's tools/list.
	ToolsFile = "tools.json"
)

// ListTool is the one tool that is called.
const ListTool = "lead__list"

// ErrNotMeasured answers a call of any other tool, or with a filter or an order.
var ErrNotMeasured = errors.New("the benchmark only pages through " + ListTool)

// Lead is a row.
type Lead struct {
	ID           string `json:"id"`
	Title        string `json:"title"`
	ContactName  string `json:"contact_name"`
	ContactEmail string `json:"contact_email"`
	Revenue      int64  `json:"expected_revenue_minor"`
	Stage        string `json:"stage"`
}

// Query is the input of ListTool.
type Query struct {
	Filter []json.RawMessage `json:"filter,omitempty"`
	Order  []json.RawMessage `json:"order,omitempty"`
	Limit  int               `json:"limit"`
	Offset int               `json:"offset,omitempty"`
}

// Page is its result.
type Page struct {
	Status  string `json:"status"`
	Value   []Lead `json:"value"`
	HasMore bool   `json:"has_more,omitempty"`
}

// Store is a peer's data.
type Store struct {
	// Tools is the content of ToolsFile.
	Tools        []byte
	owner, leads *sql.Stmt
}

// Main runs serve on the files in the working directory, and exits if that fails.
func Main(serve func(*Store) error) {
	store, err := open(context.Background())
	if err == nil {
		err = serve(store)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func open(ctx context.Context) (*Store, error) {
	db, err := sql.Open("sqlite", "file:"+DatabaseFile+"?_pragma=busy_timeout(10000)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(4)
	db.SetMaxIdleConns(4)
	var s Store
	if s.owner, err = db.PrepareContext(ctx, "SELECT owner FROM tokens WHERE hash = ? AND NOT revoked"); err != nil {
		return nil, err
	}
	if s.leads, err = db.PrepareContext(ctx, "SELECT * FROM leads ORDER BY id LIMIT ? OFFSET ?"); err != nil {
		return nil, err
	}
	s.Tools, err = os.ReadFile(ToolsFile)
	return &s, err
}

// Create writes a peer's database.
func Create(ctx context.Context, path string, tokens []string, leads []Lead) error {
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)")
	if err != nil {
		return err
	}
	exec := func(query string, args ...any) {
		if err == nil {
			_, err = db.ExecContext(ctx, query, args...)
		}
	}
	exec("CREATE TABLE tokens (hash BLOB PRIMARY KEY, owner TEXT, revoked BOOLEAN) WITHOUT ROWID")
	exec("CREATE TABLE leads (id TEXT PRIMARY KEY, title TEXT, contact_name TEXT, contact_email TEXT, revenue INTEGER, stage TEXT) WITHOUT ROWID")
	for _, token := range tokens {
		exec("INSERT INTO tokens VALUES (?, 'bench', FALSE)", hash(token))
	}
	for _, l := range leads {
		exec("INSERT INTO leads VALUES (?, ?, ?, ?, ?, ?)", l.ID, l.Title, l.ContactName, l.ContactEmail, l.Revenue, l.Stage)
	}
	return errors.Join(err, db.Close())
}

func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Owner looks a token up.
func (s *Store) Owner(token string) (owner string, err error) {
	err = s.owner.QueryRowContext(context.Background(), hash(token)).Scan(&owner)
	return owner, err
}

// Guard lets only requests with a known token through.
func (s *Store) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := s.Owner(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); err != nil {
			http.Error(w, "invalid token", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// List reads a page.
func (s *Store) List(tool string, q Query) (Page, error) {
	if tool != ListTool || q.Filter != nil || q.Order != nil {
		return Page{}, ErrNotMeasured
	}
	rows, err := s.leads.QueryContext(context.Background(), q.Limit+1, q.Offset)
	if err != nil {
		return Page{}, err
	}
	defer rows.Close()
	page := Page{Status: "ok", Value: make([]Lead, 0, q.Limit)}
	var l Lead
	for rows.Next() {
		if page.HasMore = len(page.Value) == q.Limit; page.HasMore {
			break
		}
		if err := rows.Scan(&l.ID, &l.Title, &l.ContactName, &l.ContactEmail, &l.Revenue, &l.Stage); err != nil {
			return Page{}, err
		}
		page.Value = append(page.Value, l)
	}
	return page, rows.Err()
}

// Serve takes obop's arguments: `serve --addr HOST:PORT` serves web, and `mcp` checks
// OBOP_TOKEN and runs stdio.
func (s *Store) Serve(web http.Handler, stdio func() error) error {
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "mcp" && stdio != nil:
		if _, err := s.Owner(os.Getenv("OBOP_TOKEN")); err != nil {
			return fmt.Errorf("checking OBOP_TOKEN: %w", err)
		}
		return stdio()
	case len(args) == 3 && args[0] == "serve":
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", args[2])
		if err != nil {
			return err
		}
		return http.Serve(listener, web)
	}
	return errors.New("this program is started by ci/bench/run")
}
