package exam

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// DefaultParallel is high because most situations spend their time waiting.
const DefaultParallel = 8

// turns decides when a run may begin.
type turns struct {
	size    int64
	running *semaphore.Weighted
	// starting admits a client for each processor, since starting is what keeps one busy.
	starting *semaphore.Weighted
	// signingIn keeps apart the runs that may share a redirect port or a token file.
	signingIn *semaphore.Weighted
	// single is set once the client has shown that it cannot run twice at the same time.
	single atomic.Bool
}

func newTurns(parallel int) *turns {
	size, signIns := int64(parallel), int64(parallel)
	if parallel == 0 {
		size, signIns = DefaultParallel, 1
	}
	return &turns{
		size: size, running: semaphore.NewWeighted(size), signingIn: semaphore.NewWeighted(signIns),
		starting: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
	}
}

// turn is the right to run.
type turn struct {
	// shared means that others may run at the same time.
	shared bool
	// started says that the client has sent its first request, and end that it has ended.
	started, end func()
}

// take waits for a turn. It fails only when ctx ends, after which no turn is needed any more.
func (t *turns) take(ctx context.Context, signIn, alone bool) (turn, error) {
	signIns, places := int64(0), int64(1)
	if signIn {
		signIns = 1
	}
	if alone || t.single.Load() {
		places = t.size
	}
	if signIn {
		if err := t.signingIn.Acquire(ctx, signIns); err != nil {
			return turn{}, err
		}
	}
	if err := t.running.Acquire(ctx, places); err != nil {
		return turn{}, err
	}
	if err := t.starting.Acquire(ctx, 1); err != nil {
		return turn{}, err
	}
	started := sync.OnceFunc(func() { t.starting.Release(1) })
	return turn{shared: places < t.size, started: started, end: func() {
		started()
		t.running.Release(places)
		t.signingIn.Release(signIns)
	}}, nil
}
