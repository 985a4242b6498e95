//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// connections each have a session, and one request under way.
const connections = 4

// load is a server under one kind of request.
type load struct {
	server
	// step makes a client's next request.
	step func(c *client, n int) error

	process *process
	clients []*client
	// steps counts the requests of each client.
	steps [connections]int
	tally
}

// tally is what a load's turns add up to.
type tally struct {
	requests     float64
	cpu, elapsed time.Duration
	// turns has the microseconds of CPU per request of each.
	turns []float64
}

// perRequest is a mean: a median of turns would leave out the rarer garbage collections.
func (t tally) perRequest() float64 { return t.cpu.Seconds() * 1e6 / t.requests }

func (l *lab) calls(ctx context.Context) (table, error) {
	logging := l.obops[0].with("OBOP_LOG_LEVEL=info")
	logging.name = "obop, logging each request"
	var loads []*load
	for _, s := range append(l.withSDKs(), l.floor, logging) {
		request, check := l.page(s, 0)
		loads = append(loads, &load{server: s, step: func(c *client, _ int) error { return c.ask(request, check) }})
	}
	for _, s := range l.obops {
		s.name += ", 40 new masks a call"
		loads = append(loads, &load{server: s, step: func(c *client, n int) error {
			offset := n * pageRows % leadCount
			if offset == 0 {
				if err := c.open(); err != nil {
					return err
				}
			}
			return c.ask(l.page(s, offset))
		}})
	}
	return l.compare(ctx, "`tools/call`, 20 rows", loads)
}

func (l *lab) lists(ctx context.Context) (table, error) {
	var loads []*load
	for _, s := range append(l.withSDKs(), l.floor) {
		loads = append(loads, &load{server: s, step: func(c *client, _ int) error { return c.ask(listTools, l.checkTools) }})
	}
	return l.compare(ctx, fmt.Sprintf("`tools/list`, %d tools", len(l.tools)), loads)
}

// compare gives the loads turns, so that whatever else the machine does slows all alike.
func (l *lab) compare(ctx context.Context, title string, loads []*load) (table, error) {
	for i, each := range loads {
		defer each.close()
		if err := l.connect(ctx, each, l.tokens[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", each.name, err)
		}
	}
	for round := range 1 + l.rounds {
		for _, each := range loads {
			if err := each.run(l.turn); err != nil {
				return nil, fmt.Errorf("%s: %w", each.name, err)
			}
			if round == 0 { // a warm-up
				each.tally = tally{}
			}
		}
	}
	cpu := func(s server) float64 {
		return loads[slices.IndexFunc(loads, func(each *load) bool { return each.name == s.name })].perRequest()
	}
	t := table{{title, "CPU per request, µs", "Range", "Against the floor", "Against the best SDK", "Requests a second"}}
	for _, each := range loads {
		own := each.perRequest()
		t.add(each.name, number(own), spread(each.turns), times(own/cpu(l.floor)), times(own/min(cpu(l.goSDK), cpu(l.mcpGo))),
			number(each.requests/each.elapsed.Seconds()))
	}
	return t, nil
}

func (l *lab) connect(ctx context.Context, each *load, token string) (err error) {
	if each.process, err = l.start(ctx, each.server); err != nil {
		return err
	}
	for range connections {
		c, err := dial(ctx, each.process, token)
		if err != nil {
			return err
		}
		each.clients = append(each.clients, c)
		if err := c.open(); err != nil {
			return err
		}
	}
	return l.checkGuards(each.server, each.clients[0])
}

func (l *load) close() {
	for _, c := range l.clients {
		_ = c.conn.Close()
	}
	if l.process != nil {
		l.process.stop()
	}
}

func (l *load) run(turn time.Duration) error {
	before, err := l.process.cpu()
	if err != nil {
		return err
	}
	var group errgroup.Group
	var requests atomic.Int64
	start := time.Now()
	for i, c := range l.clients {
		group.Go(func() error {
			for more := true; more; more = time.Since(start) < turn {
				if err := l.step(c, l.steps[i]); err != nil {
					return err
				}
				l.steps[i]++
				requests.Add(1)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	took, count := time.Since(start), float64(requests.Load())
	after, err := l.process.cpu()
	l.requests, l.cpu, l.elapsed = l.requests+count, l.cpu+after-before, l.elapsed+took
	l.turns = append(l.turns, (after-before).Seconds()*1e6/count)
	return err
}
