// Package limits keeps one caller from taking what others need. Requests are counted in the
// database, so that every process enforces one rate. Turns and Answers share out a process.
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

// window is a row of rate_windows.
type window struct {
	used int
	ends time.Time
}

// block is allowance taken from a window.
type block struct {
	left int
	// beyond is what the window had after this block.
	beyond int
	ends   time.Time
}

// last returns as much of the last size events as rate allows.
func (w window) last(size int, rate Rate) block {
	beyond := rate.Count - w.used
	return block{left: min(size, max(0, beyond+size)), beyond: max(0, beyond), ends: w.ends}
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
	var counted window
	err := l.db.Write(ctx, func(ctx context.Context) (err error) {
		counted, err = l.count(ctx, name, 1, now, now.Add(rate.Window))
		return err
	})
	if err != nil || counted.used <= rate.Count {
		return 0, err
	}
	return counted.ends.Sub(now), nil
}

// Return takes back one event that Take has counted.
func (l *Limiter) Return(ctx context.Context, name string) error {
	_, err := l.db.Exec(ctx, "UPDATE rate_windows SET used = used - 1 WHERE name = $1 AND used > 0", name)
	return err
}

// count adds events to the open window, or to a new one that closes at ends.
func (l *Limiter) count(ctx context.Context, name string, events int, now, ends time.Time) (window, error) {
	var used int
	var endsAt int64
	err := l.db.QueryRow(ctx, `
		INSERT INTO rate_windows AS w (name, used, ends_at) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET
			used = CASE WHEN w.ends_at <= $4 THEN $2 ELSE w.used + $2 END,
			ends_at = CASE WHEN w.ends_at <= $4 THEN $3 ELSE w.ends_at END
		RETURNING used, ends_at`,
		name, events, ends.UnixMilli(), now.UnixMilli()).Scan(&used, &endsAt)
	if err != nil {
		return window{}, fmt.Errorf("counting a request: %w", err)
	}
	return window{used, time.UnixMilli(endsAt)}, nil
}

// Sweep forgets windows that have closed.
func (l *Limiter) Sweep(ctx context.Context) error {
	now := l.now()
	l.forgetLeases(now)
	_, err := l.db.Exec(ctx, "DELETE FROM rate_windows WHERE ends_at <= $1", now.UnixMilli())
	return err
}
