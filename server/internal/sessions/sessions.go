// Package sessions keeps MCP sessions in the database, so that they outlive a process and
// any replica can serve them.
package sessions

import (
	"context"
	"fmt"
	"sync"
	"time"

	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/store"
)

const (
	idleLimit     = 2 * time.Hour
	perCredential = 25
	// writeInterval keeps a busy session from turning every read into a write.
	writeInterval = time.Minute
)

// Store opens, resumes and ends sessions. They are read together with their credential.
type Store struct {
	db  *store.DB
	now func() time.Time

	mu sync.Mutex
	// unwritten holds the uses that only this process knows of, by credential and session hash.
	unwritten map[string]map[string]time.Time
}

// New returns a store.
func New(db *store.DB, now func() time.Time) *Store {
	return &Store{db: db, now: now, unwritten: map[string]map[string]time.Time{}}
}

// Open starts a session and returns its id. At the limit it ends the longest idle one
// instead of refusing, because most clients never end theirs.
func (s *Store) Open(ctx context.Context, credentialID, revision string) (string, error) {
	s.mu.Lock()
	uses := s.unwritten[credentialID]
	delete(s.unwritten, credentialID)
	s.mu.Unlock()
	id := secret.New("")
	err := s.db.Write(ctx, func(ctx context.Context) error {
		if err := s.db.Lock(ctx, "sessions "+credentialID); err != nil {
			return err
		}
		if err := s.writeUses(ctx, uses); err != nil {
			return err
		}
		if _, err := s.db.Exec(ctx, `
			DELETE FROM mcp_sessions WHERE credential_id = $1 AND hash NOT IN (
				SELECT hash FROM mcp_sessions WHERE credential_id = $1 ORDER BY last_used_at DESC LIMIT $2)`,
			credentialID, perCredential-1); err != nil {
			return err
		}
		_, err := s.db.Exec(ctx, "INSERT INTO mcp_sessions (hash, credential_id, revision, last_used_at) VALUES ($1, $2, $3, $4)",
			secret.Hash(id), credentialID, revision, s.now().UnixMilli())
		return err
	})
	if err != nil {
		return "", fmt.Errorf("opening a session: %w", err)
	}
	return id, nil
}

// Resume records a use of the session whose row says lastUsed, unless it was idle too long.
func (s *Store) Resume(ctx context.Context, credentialID, hash string, lastUsed time.Time) (alive bool, err error) {
	now := s.now()
	if !s.noteUse(credentialID, hash, lastUsed, now) {
		return false, nil
	}
	if now.Sub(lastUsed) < writeInterval {
		return true, nil
	}
	err = s.db.WriteAside(ctx, func(ctx context.Context) error { return s.writeUses(ctx, map[string]time.Time{hash: now}) })
	if store.IsUnavailable(err) {
		return true, nil // The next use writes it, or Sweep.
	}
	return true, err
}

func (s *Store) noteUse(credentialID, hash string, lastUsed, now time.Time) (alive bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	uses := s.unwritten[credentialID]
	if now.Sub(lastUsed) >= idleLimit && now.Sub(uses[hash]) >= idleLimit {
		return false
	}
	if uses == nil {
		uses = map[string]time.Time{}
		s.unwritten[credentialID] = uses
	}
	uses[hash] = now
	return true
}

func (s *Store) writeUses(ctx context.Context, uses map[string]time.Time) error {
	for hash, at := range uses {
		if _, err := s.db.Exec(ctx, "UPDATE mcp_sessions SET last_used_at = $1 WHERE hash = $2 AND last_used_at < $1", at.UnixMilli(), hash); err != nil {
			return fmt.Errorf("recording a session's use: %w", err)
		}
	}
	return nil
}

// End deletes a session, and with it its vault.
func (s *Store) End(ctx context.Context, hash string) error {
	_, err := s.db.Exec(ctx, "DELETE FROM mcp_sessions WHERE hash = $1", hash)
	return err
}

// Sweep writes down the last use of sessions that have gone quiet, and deletes those idle too long.
func (s *Store) Sweep(ctx context.Context) error {
	now := s.now()
	quiet := s.takeUsesBefore(now.Add(-writeInterval))
	return s.db.Write(ctx, func(ctx context.Context) error {
		if err := s.writeUses(ctx, quiet); err != nil {
			return err
		}
		_, err := s.db.Exec(ctx, "DELETE FROM mcp_sessions WHERE last_used_at <= $1", now.Add(-idleLimit).UnixMilli())
		return err
	})
}

func (s *Store) takeUsesBefore(limit time.Time) map[string]time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := map[string]time.Time{}
	for credentialID, uses := range s.unwritten {
		for hash, at := range uses {
			if at.Before(limit) {
				taken[hash] = at
				delete(uses, hash)
			}
		}
		if len(uses) == 0 {
			delete(s.unwritten, credentialID)
		}
	}
	return taken
}
