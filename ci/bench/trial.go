//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/harness/database"
)

// trialTokens is how many agents a trial has.
const trialTokens = 6

// trial is one build of obop on a database of its own, for a table that fills or disturbs it.
type trial struct {
	server
	// engine is the database's name in a table.
	engine string
	db     *database.Database
	tokens []string
}

// eachTrial runs measure for every build of obop on every engine, "SQLite" or "PostgreSQL".
func (l *lab) eachTrial(ctx context.Context, measure func(*trial) error, engines ...string) error {
	for _, name := range engines {
		engine, err := database.Open(ctx, name)
		if err != nil {
			return err
		}
		for _, s := range l.obops {
			t := &trial{server: s, engine: name}
			if err = l.setUp(ctx, t, engine); err == nil {
				err = measure(t)
			}
			if err != nil {
				return errors.Join(fmt.Errorf("%s on %s: %w", s.name, name, err), engine.Close())
			}
		}
		if err := engine.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) setUp(ctx context.Context, t *trial, engine *database.Engine) (err error) {
	if t.db, err = engine.Create(ctx); err != nil {
		return err
	}
	t.server = t.with("OBOP_DATABASE_URL="+t.db.URL, "OBOP_SECRET_KEY="+strings.Repeat("5e", 32))
	t.tokens, err = l.issueTokens(ctx, t.server, trialTokens)
	return err
}

// fill has the database make records with the ids 1000001, 1000002, … from data, an expression
// of n. A million creations would take minutes.
func (t *trial) fill(ctx context.Context, model string, count int, data string) error {
	if t.engine == "PostgreSQL" {
		data = "(" + data + ")::jsonb"
	}
	return t.db.Exec(ctx, fmt.Sprintf(`
		WITH RECURSIVE serials (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM serials WHERE n < %d)
		INSERT INTO records (model, id, revision, data, folded)
		SELECT '%s', '' || (1000000 + n), 1, %[3]s, %[3]s FROM serials`, count, model, data))
}

const (
	firstRecord = "1000001"
	// smallLead has no personal field, so reading it needs no mask.
	smallLead = `'{"title":"roof repair at mill lane ' || n || '","stage":"new"}'`
)

// rest sends a request, which is a GET if it has no input, and returns the answer's status and body.
func (p *process) rest(ctx context.Context, token, path, input string) (int, string, error) {
	method := http.MethodPost
	if input == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+p.addr+path, strings.NewReader(input))
	if err != nil {
		return 0, "", err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	return answer.StatusCode, string(body), err
}

// timings are the milliseconds that some requests took.
type timings []float64

// probePause keeps timed requests from being a load themselves.
const probePause = 10 * time.Millisecond

func (t *timings) add(request func() error) error {
	time.Sleep(probePause)
	start := time.Now()
	err := request()
	*t = append(*t, time.Since(start).Seconds()*1e3)
	return err
}

func (t timings) median() string  { return fmt.Sprintf("%.2f", median(t)) }
func (t timings) slowest() string { return number(slices.Max(t)) }
