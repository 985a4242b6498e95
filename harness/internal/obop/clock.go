package obop

import (
	"sync"
	"time"
)

// Clock is a server's only source of time. It runs with the real one until it is moved.
type Clock struct {
	mu     sync.Mutex
	ahead  time.Duration
	frozen time.Time
}

// Now is the time as the server sees it.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.frozen.IsZero() {
		return time.Now().Add(c.ahead)
	}
	return c.frozen.Add(c.ahead)
}

// Advance moves the clock on by d.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead += d
}

// Freeze leaves Advance as the only thing that moves the clock, so that a scenario can stand
// just inside a deadline however slow the machine is.
func (c *Clock) Freeze() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.frozen.IsZero() {
		c.frozen = time.Now()
	}
}
