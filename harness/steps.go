package harness

import (
	"context"
	"sync"
	"time"

	"example.com/mcpconform/clients/wire"
)

// steps ties the functions that Ginkgo calls to the context and the log of a run.
type steps struct {
	run context.Context
	log *wire.Log
	// busy is held for reading by each step.
	busy sync.RWMutex
}

// around ends a running step when the run ends. One that starts later is a clean-up, and is left to finish.
func (s *steps) around(ctx context.Context, step func(context.Context)) {
	s.busy.RLock()
	defer s.busy.RUnlock()
	ctx, cancel := context.WithCancel(wire.WithLog(ctx, s.log))
	defer cancel()
	if s.run.Err() == nil {
		defer context.AfterFunc(s.run, cancel)()
	}
	step(ctx)
}

// await waits for the steps that Ginkgo has left behind on a signal. One may be ending a server that it started.
func (s *steps) await(limit time.Duration) {
	idle := make(chan struct{})
	go func() {
		s.busy.Lock()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(limit):
	}
}
