// Package reference runs obop, the reference server, inside the harness's process: on a loopback
// port, with a database of its own, a clock that can be moved, a mailbox and a readable log.
package reference

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"example.com/mcpconform/harness/database"
	"example.com/mcpconform/harness/internal/obop"
	"example.com/mcpconform/server"
)

// Lab starts reference servers on one kind of database, and removes all they leave.
type Lab struct {
	engine    *database.Engine
	secretKey string
	// folder holds the working folders of obop commands, and obop itself where it is built.
	folder string

	mu sync.Mutex
	// templates are migrated databases, with and without demo data. Copying one is
	// much quicker than migrating.
	templates map[bool]*database.Database
	servers   map[*Server]struct{}
	binary    string
}

// Open prepares a lab on "sqlite", "postgres" or a database URL, as database.Open reads them.
func Open(ctx context.Context, choice string) (*Lab, error) {
	engine, err := database.Open(ctx, choice)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "mcpconform-lab-")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making a working folder: %w", err), engine.Close())
	}
	return &Lab{
		engine:    engine,
		secretKey: obop.NewSecretKey(),
		folder:    folder,
		templates: map[bool]*database.Database{},
		servers:   map[*Server]struct{}{},
	}, nil
}

// Database says which database the lab uses and where it came from.
func (l *Lab) Database() string { return l.engine.Description }

// OnPostgres reports whether that database is PostgreSQL.
func (l *Lab) OnPostgres() bool { return l.engine.IsPostgres() }

// EmptyDatabase returns a database that no server has seen.
func (l *Lab) EmptyDatabase(ctx context.Context) (*database.Database, error) {
	return l.engine.Create(ctx)
}

// Close stops the servers still running, and removes every database and file.
func (l *Lab) Close() error {
	l.mu.Lock()
	servers := slices.Collect(maps.Keys(l.servers))
	l.mu.Unlock()
	var err error
	for _, s := range servers {
		err = errors.Join(err, s.stop())
	}
	return errors.Join(err, l.engine.Close(), os.RemoveAll(l.folder))
}

// migratedDatabase returns a new copy of a template.
func (l *Lab) migratedDatabase(ctx context.Context, demo bool) (*database.Database, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.templates[demo] == nil {
		template, err := l.newTemplate(ctx, demo)
		if err != nil {
			return nil, fmt.Errorf("preparing the reference server's database: %w", err)
		}
		l.templates[demo] = template
	}
	return l.templates[demo].Copy(ctx)
}

func (l *Lab) newTemplate(ctx context.Context, demo bool) (*database.Database, error) {
	db, err := l.engine.Create(ctx)
	if err != nil {
		return nil, err
	}
	template, err := server.New(ctx, l.config(db))
	if err != nil {
		return nil, err
	}
	if demo {
		err = template.LoadDemo(ctx)
	}
	return db, errors.Join(err, template.Close())
}

func (l *Lab) config(db *database.Database) Config { return obop.Lenient(db.URL, l.secretKey) }
