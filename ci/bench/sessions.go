//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

const ping = `"method":"ping"`

func (l *lab) sessionMemory(ctx context.Context) (table, error) {
	servers := l.withSDKs()
	growth, total := make([][]float64, len(servers)), make([][]float64, len(servers))
	for range l.sessionRounds {
		for i, s := range servers {
			before, after, err := l.holdSessions(ctx, s)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			growth[i], total[i] = append(growth[i], after-before), append(total[i], after)
		}
	}
	t := table{{number(float64(l.sessions)) + " open sessions", "Added memory, MiB", "Range", "Whole process, MiB"}}
	for i, s := range servers {
		t.add(s.name, number(median(growth[i])), spread(growth[i]), number(median(total[i])))
	}
	return t, nil
}

// holdSessions returns a new process's resident MiB without and with open sessions. Twice as
// many are first opened and ended, which brings the heap and the caches to their working size.
func (l *lab) holdSessions(ctx context.Context, s server) (before, after float64, err error) {
	p, err := l.start(ctx, s)
	if err != nil {
		return 0, 0, err
	}
	defer p.stop()
	c, err := dial(ctx, p, "")
	if err != nil {
		return 0, 0, err
	}
	defer c.conn.Close()
	// residentAfter runs step for each session.
	residentAfter := func(step func(n int) error) (float64, error) {
		for n := range l.sessions {
			c.token = l.tokens[n/sessionsPerToken]
			if err := step(n); err != nil {
				return 0, err
			}
		}
		return p.residentMiB()
	}
	for range 2 {
		if before, err = residentAfter(func(int) error {
			return errors.Join(c.open(), c.ask(ping, checkResult), c.succeed(http.MethodDelete, nil))
		}); err != nil {
			return 0, 0, err
		}
	}
	ids := make([]string, l.sessions)
	if _, err = residentAfter(func(n int) error {
		err := c.open()
		ids[n] = c.session
		return err
	}); err != nil {
		return 0, 0, err
	}
	after, err = residentAfter(func(n int) error {
		c.session = ids[n]
		return c.ask(ping, checkResult)
	})
	return before, after, err
}
