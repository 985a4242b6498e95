package identity

import (
	"context"
	"maps"
	"sync"
	"time"

	"example.com/mcpconform/server/internal/store"
)

// touchEvery is how stale a credential's last use may be, so that a warm read writes nothing.
const touchEvery = time.Minute

// unwrittenUses are the uses that could not be written at once, by credential.
type unwrittenUses struct {
	mu sync.Mutex
	at map[string]int64
}

// touch notes a use. If the database is busy or cannot be written, WriteUses does so later.
func (s *Service) touch(ctx context.Context, credentialID string, now int64) {
	if !s.uses.add(credentialID, now) {
		return
	}
	err := s.DB.WriteAside(ctx, func(ctx context.Context) error { return s.writeUse(ctx, credentialID, now) })
	if err != nil && !store.IsUnavailable(err) && ctx.Err() == nil {
		s.Log.WarnContext(ctx, "noting a credential's last use", "error", err)
	}
}

// WriteUses writes the times of last use that requests had to leave unwritten.
func (s *Service) WriteUses(ctx context.Context) error {
	s.uses.mu.Lock()
	uses := maps.Clone(s.uses.at)
	s.uses.mu.Unlock()
	if len(uses) == 0 {
		return nil
	}
	return s.DB.Write(ctx, func(ctx context.Context) error {
		for credentialID, at := range uses {
			if err := s.writeUse(ctx, credentialID, at); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) writeUse(ctx context.Context, credentialID string, at int64) error {
	store.AfterCommit(ctx, func() { s.uses.remove(credentialID, at) })
	_, err := s.DB.Exec(ctx, "UPDATE credentials SET last_used_at = $2 WHERE id = $1 AND COALESCE(last_used_at, 0) <= $3",
		credentialID, at, at-touchEvery.Milliseconds())
	return err
}

// add reports false if a use as good as this one is waiting already.
func (u *unwrittenUses) add(credentialID string, at int64) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if at-u.at[credentialID] < touchEvery.Milliseconds() {
		return false
	}
	if u.at == nil {
		u.at = map[string]int64{}
	}
	u.at[credentialID] = at
	return true
}

func (u *unwrittenUses) remove(credentialID string, at int64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.at[credentialID] == at {
		delete(u.at, credentialID)
	}
}
