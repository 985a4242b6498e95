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
// credential runs one at a time. Since a person can make more credentials, their agents together
// hold at most half as many places in the common queue as can run, and so do their sign-ins.
type Turns struct {
	running                 *semaphore.Weighted
	byCredential, byAccount queues
}

// NewTurns lets atOnce reads run together.
func NewTurns(atOnce int) *Turns {
	return &Turns{
		running:      semaphore.NewWeighted(int64(atOnce)),
		byCredential: queues{width: 1},
		byAccount:    queues{width: max(1, atOnce/2)},
	}
}

var errNoTurn = &command.Error{
	Status: http.StatusServiceUnavailable, Code: "busy", Applied: "none", RetryAfter: time.Second,
	Message: "earlier searches took all of this request's time; send fewer at once",
}

// Take runs read when it is the caller's turn.
func (t *Turns) Take(ctx context.Context, caller command.Caller, read func(context.Context)) error {
	own, length := t.byCredential.join(caller.CredentialID)
	defer t.byCredential.leave(caller.CredentialID)
	if length > MaxQueued {
		return command.RateLimited(time.Second, "%d searches of this token are under way: wait for their answers", MaxQueued)
	}
	account := caller.AccountID
	if caller.IsAgent() {
		account += " agents"
	}
	shared, _ := t.byAccount.join(account)
	defer t.byAccount.leave(account)
	for _, gate := range []*semaphore.Weighted{own, shared, t.running} {
		if gate.Acquire(ctx, 1) != nil {
			return errNoTurn
		}
		defer gate.Release(1)
	}
	lingering, end := linger(ctx)
	defer end()
	read(lingering)
	return nil
}

// linger keeps the deadline of ctx, but is cancelled a second later. Cancelling a query
// ends its connection to PostgreSQL, so a client that kept hanging up would have the others reconnect.
func linger(ctx context.Context) (context.Context, func()) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	expire := func() {}
	if deadline, bounded := ctx.Deadline(); bounded {
		lingering, expire = context.WithDeadline(lingering, deadline)
	}
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })
	return lingering, func() {
		stop()
		expire()
		cancel()
	}
}

// queues has a queue for each name that is in use, of which width may go ahead at once.
type queues struct {
	width int

	mu     sync.Mutex
	byName map[string]*queue
}

type queue struct {
	head   *semaphore.Weighted
	length int
}

func (q *queues) join(name string) (head *semaphore.Weighted, length int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.byName == nil {
		q.byName = map[string]*queue{}
	}
	own := q.byName[name]
	if own == nil {
		own = &queue{head: semaphore.NewWeighted(int64(q.width))}
		q.byName[name] = own
	}
	own.length++
	return own.head, own.length
}

func (q *queues) leave(name string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	own := q.byName[name]
	if own.length--; own.length == 0 {
		delete(q.byName, name)
	}
}
