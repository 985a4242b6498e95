//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// stalledClients each ask for the same page, and read no more than its beginning.
const stalledClients = 60

func (l *lab) unreadAnswers(ctx context.Context) (table, error) {
	t := table{{fmt.Sprint(stalledClients, " clients that do not read"), "Database", "Tokens", "Answer, MiB", "Answered", "Refused", "Peak memory, MiB"}}
	// An answer holds its records twice, once as text, where each quotation mark is escaped again.
	for _, c := range []struct {
		text   string
		tokens int
	}{{"xx", 1}, {`\"`, trialTokens}} {
		if err := l.eachTrial(ctx, func(on *trial) error {
			if err := on.fill(ctx, "lead", l.pageMiB, `'{"title":"`+strings.Repeat(c.text, 1<<19)+`"}'`); err != nil {
				return err
			}
			cells, err := l.stall(ctx, on, c.tokens)
			t.add(append([]string{on.name, on.engine, strconv.Itoa(c.tokens)}, cells...)...)
			return err
		}, "SQLite", "PostgreSQL"); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (l *lab) stall(ctx context.Context, on *trial, tokens int) (cells []string, err error) {
	p, err := l.start(ctx, on.server)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	clients := make([]*client, stalledClients)
	for i := range clients {
		if clients[i], err = dial(ctx, p, on.tokens[i%tokens]); err != nil {
			return nil, err
		}
		defer clients[i].conn.Close()
		if i >= tokens {
			clients[i].session = clients[i%tokens].session
		} else if err := clients[i].open(); err != nil {
			return nil, err
		}
	}
	// The first is served for certain. The rest compete for what it leaves.
	var answered int
	var largest int64
	for _, group := range [][]*client{clients[:1], clients[1:]} {
		sizes, err := askAndStall(group)
		if err != nil {
			return nil, err
		}
		for _, size := range sizes {
			answered, largest = answered+1, max(largest, size)
		}
	}
	peak, err := p.peakMiB()
	return []string{number(float64(largest) / (1 << 20)), strconv.Itoa(answered), strconv.Itoa(stalledClients - answered), number(peak)}, err
}

// askAndStall returns the sizes of the answers that were not refused.
func askAndStall(clients []*client) (sizes []int64, err error) {
	for _, c := range clients {
		if err := c.write(http.MethodPost, appendRequest(nil, firstID, callList(`{}`))); err != nil {
			return nil, err
		}
	}
	for _, c := range clients {
		answer, err := http.ReadResponse(c.in, nil) //nolint:bodyclose // Closing would read it.
		if err != nil {
			return nil, err
		}
		beginning, err := io.ReadAll(io.LimitReader(answer.Body, 200))
		switch {
		case err != nil:
			return nil, err
		case bytes.Contains(beginning, []byte(`"status":"ok"`)):
			sizes = append(sizes, answer.ContentLength)
		case !bytes.Contains(beginning, []byte("too many large answers")):
			return nil, fmt.Errorf("neither a page nor a clear refusal: %s", beginning)
		}
	}
	return sizes, nil
}
