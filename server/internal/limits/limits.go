// Package limits counts requests in the database, so that every process enforces one limit.
package limits

import (
	"context"
	"fmt"
	"sync"
	"time"

	"example.com/mcpconform/server/internal/store"
)

// Rate allows Count events in a window that opens with the first. A Count of 0 allows any number.
type Rate struct {
	Count  int
	Window time.Duration
}

// Limiter keeps the counters.
type Limiter struct {
	db  *store.DB
	now func() time.Time

	mu     sync.Mutex
	leases map[string]*lease
}

// lease is allowance that this process took from a window and has not spent yet.
type lease struct {
	mu sync.Mutex
	block
}

type block struct {
	left int
	// last is set when the window has nothing beyond this block.
	last bool
	ends time.Time
}

// New returns a limiter.
func New(db *store.DB, now func() time.Time) *Limiter {
	return &Limiter{db: db, now: now, leases: map[string]*lease{}}
}

// Take counts one event under name. It returns 0 when the event is allowed, else the time to
// wait. Within a transaction, the count is undone with it.
func (l *Limiter) Take(ctx context.Context, name string, rate Rate) (time.Duration, error) {
	if rate.Count == 0 {
		return 0, nil
	}
	now := l.now()
	taken, err := l.take(ctx, name, rate, 1, now)
	if err != nil || taken.left > 0 {
		return 0, err
	}
	return taken.ends.Sub(now), nil
}

// Return takes back one event that Take has allowed.
func (l *Limiter) Return(ctx context.Context, name string) error {
	_, err := l.db.Exec(ctx, "UPDATE rate_windows SET used = used - 1 WHERE name = $1 AND used > 0", name)
	return err
}

// TakeLeased is Take for hot paths, outside transactions. It draws on the database in blocks of
// a sixtieth of the rate, so each further process can strand that much, and none exceeds it.
func (l *Limiter) TakeLeased(ctx context.Context, name string, rate Rate) (time.Duration, error) {
	if rate.Count == 0 {
		return 0, nil
	}
	held := l.lease(name)
	held.mu.Lock()
	defer held.mu.Unlock()
	now := l.now()
	if !now.Before(held.ends) || held.left == 0 && !held.last {
		taken, err := l.take(ctx, name, rate, max(1, rate.Count/60), now)
		if err != nil {
			return 0, err
		}
		held.block = taken
	}
	if held.left == 0 {
		return held.ends.Sub(now), nil
	}
	held.left--
	return 0, nil
}

func (l *Limiter) lease(name string) *lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := l.leases[name]
	if held == nil {
		held = &lease{}
		l.leases[name] = held
	}
	return held
}

func (l *Limiter) take(ctx context.Context, name string, rate Rate, size int, now time.Time) (block, error) {
	var used int
	var ends int64
	err := l.db.Write(ctx, func(ctx context.Context) error {
		return l.db.QueryRow(ctx, `
			INSERT INTO rate_windows AS w (name, used, ends_at) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET
				used = CASE WHEN w.ends_at <= $4 THEN $2 ELSE w.used + $2 END,
				ends_at = CASE WHEN w.ends_at <= $4 THEN $3 ELSE w.ends_at END
			RETURNING used, ends_at`,
			name, size, now.Add(rate.Window).UnixMilli(), now.UnixMilli()).Scan(&used, &ends)
	})
	if err != nil {
		return block{}, fmt.Errorf("counting a request: %w", err)
	}
	before := used - size
	return block{left: min(size, max(0, rate.Count-before)), last: used >= rate.Count, ends: time.UnixMilli(ends)}, nil
}

// Sweep forgets windows that have closed.
func (l *Limiter) Sweep(ctx context.Context) error {
	now := l.now()
	l.mu.Lock()
	for name, held := range l.leases {
		if held.mu.TryLock() {
			if !now.Before(held.ends) {
				delete(l.leases, name)
			}
			held.mu.Unlock()
		}
	}
	l.mu.Unlock()
	_, err := l.db.Exec(ctx, "DELETE FROM rate_windows WHERE ends_at <= $1", now.UnixMilli())
	return err
}
