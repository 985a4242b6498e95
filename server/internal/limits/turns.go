package limits

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"example.com/mcpconform/server/internal/command"
)

// MaxQueued is how many reads of one credential may be running or waiting for their turn.
const MaxQueued = 64

// Turns keeps reads that may take long from using every connection and core of a process. Each
// credential runs one at a time, so it holds at most one place in the queue that all share.
type Turns struct {
	running *semaphore.Weighted

	mu     sync.Mutex
	queues map[string]*queue
}

type queue struct {
	head   *semaphore.Weighted
	length int
}

// NewTurns lets atOnce reads run together.
func NewTurns(atOnce int) *Turns {
	return &Turns{running: semaphore.NewWeighted(int64(atOnce)), queues: map[string]*queue{}}
}

var errNoTurn = &command.Error{
	Status: http.StatusServiceUnavailable, Code: "busy", Applied: "none", RetryAfter: time.Second,
	Message: "earlier searches took all of this request's time; send fewer at once",
}

// Take runs read when it is the credential's turn.
func (t *Turns) Take(ctx context.Context, credentialID string, read func()) error {
	own := t.join(credentialID)
	if own == nil {
		return command.RateLimited(time.Second, "%d searches of this token are under way: wait for their answers", MaxQueued)
	}
	defer t.leave(credentialID, own)
	if own.head.Acquire(ctx, 1) != nil {
		return errNoTurn
	}
	defer own.head.Release(1)
	if t.running.Acquire(ctx, 1) != nil {
		return errNoTurn
	}
	defer t.running.Release(1)
	read()
	return nil
}

// join returns nil if the credential's queue is full.
func (t *Turns) join(credentialID string) *queue {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := t.queues[credentialID]
	if own == nil {
		own = &queue{head: semaphore.NewWeighted(1)}
		t.queues[credentialID] = own
	}
	if own.length == MaxQueued {
		return nil
	}
	own.length++
	return own
}

func (t *Turns) leave(credentialID string, own *queue) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if own.length--; own.length == 0 {
		delete(t.queues, credentialID)
	}
}
