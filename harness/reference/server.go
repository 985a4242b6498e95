package reference

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"example.com/mcpconform/harness/database"
	"example.com/mcpconform/harness/internal/obop"
	"example.com/mcpconform/server"
)

// Config is the reference server's configuration.
type Config = server.Config

// Clock is a server's only source of time. It runs with the real one until it is moved.
type Clock = obop.Clock

// Options says how one server differs from the usual.
type Options struct {
	// Port is the loopback port to listen on. 0 picks a free one.
	Port uint16
	// Demo loads the sample records.
	Demo bool
	// Configure changes the configuration. It starts from obop's defaults, less the limits per
	// address and the second factor for administrators.
	Configure func(*Config)
	// Front puts a handler, such as a fault proxy, between the public URL and the server.
	Front func(http.Handler) http.Handler
}

// Server is a running reference server.
type Server struct {
	// URL is http://localhost:PORT, since passkeys refuse an IP address. 127.0.0.1 works too.
	URL string
	// DatabaseURL and SecretKey let another obop process share the database.
	DatabaseURL, SecretKey string

	Clock   *Clock
	Mailbox *Mailbox

	lab    *Lab
	db     *database.Database
	config Config
	log    Transcript
	obop   atomic.Pointer[server.Server]
	people atomic.Int64
	// stop closes the port and the database connections, once.
	stop func() error
}

// Start runs a server with a database, port and clock of its own.
func (l *Lab) Start(ctx context.Context, options Options) (*Server, error) {
	db, err := l.migratedDatabase(ctx, options.Demo)
	if err != nil {
		return nil, err
	}
	s := l.newServer(db)
	if options.Configure != nil {
		options.Configure(&s.config)
		s.DatabaseURL = s.config.DatabaseURL
	}
	if err := s.boot(ctx); err != nil {
		return nil, errors.Join(err, db.Drop(ctx))
	}
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.obop.Load().ServeHTTP(w, r)
	})
	if options.Front != nil {
		handler = options.Front(handler)
	}
	if err := s.listen(ctx, options.Port, handler); err != nil {
		return nil, errors.Join(err, s.obop.Load().Close(), db.Drop(ctx))
	}
	return s, nil
}

func (l *Lab) newServer(db *database.Database) *Server {
	s := &Server{
		DatabaseURL: db.URL, SecretKey: l.secretKey, Clock: &Clock{}, Mailbox: &Mailbox{},
		lab: l, db: db, config: l.config(db),
	}
	s.config.Clock = s.Clock.Now
	s.config.Mail.Send = s.Mailbox.deliver
	s.config.Logger = slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	return s
}

func (s *Server) boot(ctx context.Context) error {
	// The server outlives the step that starts it.
	obop, err := server.New(context.WithoutCancel(ctx), s.config)
	if err != nil {
		return fmt.Errorf("starting the reference server: %w", err)
	}
	s.obop.Store(obop)
	return nil
}

func (s *Server) listen(ctx context.Context, port uint16, handler http.Handler) error {
	address, stopListening, err := obop.Listen(ctx, port, handler, s.config.Logger.Handler())
	if err != nil {
		return fmt.Errorf("starting the reference server: %w", err)
	}
	s.URL = address
	s.stop = sync.OnceValue(func() error {
		err := stopListening()
		if obop := s.obop.Load(); obop != nil {
			err = errors.Join(err, obop.Close())
		}
		return err
	})
	s.lab.mu.Lock()
	defer s.lab.mu.Unlock()
	s.lab.servers[s] = struct{}{}
	return nil
}

// Endpoint is the URL of the MCP endpoint.
func (s *Server) Endpoint() string { return s.URL + "/mcp" }

// Log returns all that the server has logged, at every level.
func (s *Server) Log() string { return s.log.String() }

// Sweep deletes what has expired, as `obop serve` does once a minute.
func (s *Server) Sweep(ctx context.Context) error { return s.obop.Load().Sweep(ctx) }

// Tamper runs a statement on the server's database, behind its back.
func (s *Server) Tamper(ctx context.Context, statement string) error {
	return s.db.Exec(ctx, statement)
}

// Restart replaces the server with a new one that shares only its port, database, clock,
// mailbox and log. The tweaks change its configuration from then on.
func (s *Server) Restart(ctx context.Context, tweaks ...func(*Config)) error {
	if err := s.obop.Load().Close(); err != nil {
		return err
	}
	for _, tweak := range tweaks {
		tweak(&s.config)
	}
	return s.boot(ctx)
}

// Close stops the server and removes its database.
func (s *Server) Close() error {
	s.lab.mu.Lock()
	delete(s.lab.servers, s)
	s.lab.mu.Unlock()
	return errors.Join(s.stop(), s.db.Drop(context.Background()))
}
