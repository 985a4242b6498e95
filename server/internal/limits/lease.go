package limits

import (
	"context"
	"sync"
	"time"

	"example.com/mcpconform/server/internal/store"
)

// lease is allowance that this process took from a window and has not spent yet.
type lease struct {
	mu sync.Mutex
	block
	// owed was taken from this window while the database could not be written.
	owed int
}

// TakeLeased is Take for hot paths, outside transactions. It draws on the database in blocks of
// a sixtieth of the rate, so each further process can strand that much, and none exceeds it.
// While the database cannot be written at once, each process counts on by itself.
func (l *Limiter) TakeLeased(ctx context.Context, name string, rate Rate) (time.Duration, error) {
	if rate.Count == 0 {
		return 0, nil
	}
	held := l.lease(name)
	held.mu.Lock()
	defer held.mu.Unlock()
	now := l.now()
	if !now.Before(held.ends) {
		held.block, held.owed = block{beyond: rate.Count, ends: now.Add(rate.Window)}, 0
	}
	if held.left == 0 && held.beyond > 0 {
		if err := l.renew(ctx, name, rate, held, now); err != nil {
			return 0, err
		}
	}
	if held.left == 0 {
		return held.ends.Sub(now), nil
	}
	held.left--
	return 0, nil
}

func (l *Limiter) renew(ctx context.Context, name string, rate Rate, held *lease, now time.Time) error {
	size := max(1, rate.Count/60)
	var counted window
	err := l.db.WriteAside(ctx, func(ctx context.Context) (err error) {
		counted, err = l.count(ctx, name, held.owed+size, now, held.ends)
		return err
	})
	switch {
	case err == nil:
		held.block, held.owed = counted.last(size, rate), 0
	case store.IsUnavailable(err):
		held.left = min(size, held.beyond)
		held.beyond -= held.left
		held.owed += held.left
	default:
		return err
	}
	return nil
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

func (l *Limiter) forgetLeases(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for name, held := range l.leases {
		if held.mu.TryLock() {
			if !now.Before(held.ends) {
				delete(l.leases, name)
			}
			held.mu.Unlock()
		}
	}
}
