package records

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/limits"
	"example.com/mcpconform/server/internal/store"
)

// The modes of bulk_create.
const (
	AllOrNothing = "all_or_nothing"
	Partial      = "partial"
)

const (
	maxReportedErrors = 100
	maxNamedErrors    = 5
)

// Report is the answer of bulk_create. A dry run has Valid instead of Created and IDs.
type Report struct {
	OK      bool      `json:"ok"`
	DryRun  bool      `json:"dry_run"`
	Mode    string    `json:"mode"`
	Source  string    `json:"source"`
	Total   int       `json:"total"`
	Created *int      `json:"created,omitzero"`
	Valid   *int      `json:"valid,omitzero"`
	Failed  int       `json:"failed"`
	IDs     []*string `json:"ids,omitzero"`
	// HeaderLine is set where text above a CSV header was skipped as its title.
	HeaderLine      int        `json:"header_line,omitzero"`
	Replayed        bool       `json:"replayed"`
	Errors          []RowError `json:"errors"`
	ErrorsTruncated bool       `json:"errors_truncated"`
}

// RowError says why a row was refused. Row counts from 1, and Line is set for CSV.
type RowError struct {
	Row   int    `json:"row"`
	Line  int    `json:"line,omitzero"`
	Error string `json:"error"`
}

func (e RowError) String() string {
	if e.Line == 0 {
		return fmt.Sprintf("row %d: %s", e.Row, e.Error)
	}
	return fmt.Sprintf("row %d (line %d): %s", e.Row, e.Line, e.Error)
}

func (t *table) prepareBulk(ctx context.Context, call command.Call) (command.Task, error) {
	b, err := t.readBatch(ctx, call)
	return command.Task{Run: func(ctx context.Context) (command.Result, error) { return t.runBatch(ctx, call.Caller, b) }}, err
}

func (t *table) runBatch(ctx context.Context, caller command.Caller, b *batch) (command.Result, error) {
	key := idempotencyKey{table: t, accountID: caller.AccountID, name: b.key, fingerprint: b.fingerprint}
	if b.key != "" {
		if earlier, err := key.replay(ctx); earlier != nil || err != nil {
			return command.Result{Value: earlier}, err
		}
	}
	wait, err := t.Limiter.Take(ctx, "bulk "+caller.AccountID, limits.Rate{Count: t.BulkPerMinute, Window: time.Minute})
	if err != nil {
		return command.Result{}, err
	}
	if wait > 0 {
		return command.Result{}, command.RateLimited(time.Minute, "a person and their agents may call bulk_create %d times a minute", t.BulkPerMinute)
	}
	report, writes, err := t.writeBatch(ctx, b)
	switch {
	case err != nil:
		return command.Result{}, err
	case b.dryRun:
		return command.Result{Value: report}, nil
	case b.mode == AllOrNothing && !report.OK:
		// The rows are undone by now; the call still counts against the rate.
		return command.Result{}, store.Keep(report.refusal())
	case b.key != "":
		err = key.remember(ctx, report)
	}
	return command.Result{Value: report, Writes: writes}, err
}

// writeBatch creates the rows, and undoes them unless they are to be kept.
func (t *table) writeBatch(ctx context.Context, b *batch) (*Report, []command.Write, error) {
	report := &Report{DryRun: b.dryRun, Mode: b.mode, Source: b.source, Total: len(b.rows), HeaderLine: b.headerLine}
	var writes []command.Write
	err := t.try(ctx, func(ctx context.Context) (keep bool, err error) {
		writes, err = t.createRows(ctx, b, report)
		return !b.dryRun && (b.mode == Partial || report.Failed == 0), err
	})
	if err != nil {
		return nil, nil, err
	}
	report.OK, report.ErrorsTruncated = report.Failed == 0, report.Failed > len(report.Errors)
	if b.dryRun {
		report.Valid, report.IDs = new(len(writes)), nil
	} else {
		report.Created = new(len(writes))
	}
	return report, writes, nil
}

func (t *table) createRows(ctx context.Context, b *batch, report *Report) ([]command.Write, error) {
	var writes []command.Write
	report.IDs = make([]*string, len(b.rows))
	others := related{}
	for i, row := range b.rows {
		c, err := t.creation(row.given), row.err
		if err == nil {
			c.related = others
			err = t.write(ctx, c)
		}
		switch {
		case err == nil:
			report.IDs[i], writes = &c.after.ID, append(writes, c.trace())
		case !blamesRow(err):
			return nil, err
		default:
			if report.Failed++; report.Failed <= maxReportedErrors {
				report.Errors = append(report.Errors, RowError{Row: i + 1, Line: row.line, Error: err.Error()})
			}
		}
		b.progress(i+1, len(b.rows))
	}
	return writes, others.save(ctx)
}

// blamesRow tells a bad row from a failing database, which ends the call in either mode.
func blamesRow(err error) bool {
	refusal := command.AsError(err)
	return refusal != nil && refusal.Status < http.StatusInternalServerError
}

func (r *Report) refusal() error {
	var named []string
	for _, e := range r.Errors[:min(len(r.Errors), maxNamedErrors)] {
		named = append(named, e.String())
	}
	if more := r.Failed - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	refusal := command.BadRequest("nothing was created, because of %d of %d rows: %s", r.Failed, r.Total, strings.Join(named, "; "))
	refusal.Hint = `A dry run lists the bad rows, and mode "partial" keeps the good ones.`
	return refusal
}
