//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	searchers = 32
	// searchAll matches no lead, so it reads them all.
	searchAll = `{"filter":[{"field":"title","op":"contains","value":"chimney"}]}`
)

// probe is a request that must not notice the searches of another token.
type probe struct {
	name, path, input string
	idle, beside      timings
}

func (l *lab) besideSearches(ctx context.Context) (table, error) {
	title := fmt.Sprintf("Beside %d searches of %s records", searchers, number(float64(l.records)))
	t := table{{title, "Database", "Idle, ms", "Beside them, ms", "Slowdown", "Slowest, ms"}}
	err := l.eachTrial(ctx, func(on *trial) error {
		probes := []*probe{{name: "`get`", path: "/api/lead/get", input: `{"id":"` + firstRecord + `"}`}, {name: "`/readyz`", path: "/readyz"}}
		if err := l.probeSearches(ctx, on, probes); err != nil {
			return err
		}
		for _, p := range probes {
			t.add(on.name+", "+p.name, on.engine, p.idle.median(), p.beside.median(), times(median(p.beside)/median(p.idle)), p.beside.slowest())
		}
		return nil
	}, "SQLite", "PostgreSQL")
	return t, err
}

func (l *lab) probeSearches(ctx context.Context, on *trial, probes []*probe) error {
	if err := on.fill(ctx, "lead", l.records, smallLead); err != nil {
		return err
	}
	p, err := l.start(ctx, on.server)
	if err != nil {
		return err
	}
	defer p.stop()
	measure := func(into func(*probe) *timings) (err error) {
		for end := time.Now().Add(l.turn * time.Duration(l.rounds)); err == nil && time.Now().Before(end); {
			for _, each := range probes {
				err = errors.Join(err, into(each).add(func() error { return each.send(ctx, p, on.tokens[1]) }))
			}
		}
		return err
	}
	if err := measure(func(each *probe) *timings { return &each.idle }); err != nil {
		return err
	}
	stop, err := keepSearching(ctx, p, on.tokens[0])
	if err != nil {
		return err
	}
	return errors.Join(measure(func(each *probe) *timings { return &each.beside }), stop())
}

func (each *probe) send(ctx context.Context, p *process, token string) error {
	status, body, err := p.rest(ctx, token, each.path, each.input)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("%s got status %d: %.200s", each.path, status, body)
	}
	return err
}

// keepSearching returns once the first search has been answered.
func keepSearching(ctx context.Context, p *process, token string) (stop func() error, err error) {
	ctx, cancel := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	stop = func() error {
		cancel()
		if err := group.Wait(); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	}
	answered := make(chan struct{})
	announce := sync.OnceFunc(func() { close(answered) })
	for range searchers {
		group.Go(func() error {
			for {
				status, body, err := p.rest(ctx, token, "/api/lead/search", searchAll)
				switch {
				case err != nil:
					return err
				case strings.Contains(body, `"total":0`):
					announce()
				case status != http.StatusServiceUnavailable: // which ends a long wait for its turn
					return fmt.Errorf("a search got status %d: %.200s", status, body)
				}
			}
		})
	}
	select {
	case <-answered:
		return stop, nil
	case <-ctx.Done():
		return nil, errors.Join(errors.New("no search was answered"), stop())
	}
}
