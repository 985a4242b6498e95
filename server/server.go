// Package server wires obop together: MCP, OAuth, REST and the pages behind one http.Handler.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"example.com/mcpconform/server/internal/limits"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/store"
)

// Server is one obop process's view of a database.
type Server struct {
	config  Config
	now     func() time.Time
	log     *slog.Logger
	db      *store.DB
	key     *secret.Key
	limiter *limits.Limiter
	answers limits.Answers
	mux     *http.ServeMux
	// sweeps delete what has expired.
	sweeps []func(context.Context) error

	recordParts
	identityParts
	dispatchParts
	doorParts
	oauthParts
	flashcardParts
}

// New opens and migrates the database, and returns a server ready for requests.
func New(ctx context.Context, config Config) (*Server, error) {
	s := &Server{config: config, now: config.Clock, log: config.Logger, mux: http.NewServeMux()}
	if s.now == nil {
		s.now = time.Now
	}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	// Settings are checked first, so that a mistake in one leaves no database behind.
	if err := s.checkSettings(); err != nil {
		return nil, err
	}
	var err error
	if s.db, err = store.Open(ctx, config.DatabaseURL); err != nil {
		return nil, err
	}
	s.limiter = limits.New(s.db, s.now)
	s.sweeps = append(s.sweeps, s.limiter.Sweep)
	for _, step := range []func(context.Context) error{
		s.loadKey, s.wireRecords, s.wireIdentity, s.wireDispatch, s.wireDoors, s.wireOAuth, s.wireFlashcards,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, s.db.Close())
		}
	}
	return s, nil
}

// Sweep deletes what has expired. Nothing waits for it to stop being valid; `obop serve`
// calls it once a minute to reclaim the space.
func (s *Server) Sweep(ctx context.Context) error {
	var err error
	for _, sweep := range s.sweeps {
		err = errors.Join(err, sweep(ctx))
	}
	return err
}

// Close releases the database.
func (s *Server) Close() error { return s.db.Close() }
