package records

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/limits"
	"example.com/mcpconform/server/internal/query"
	"example.com/mcpconform/server/internal/store"
)

// rowsPerSlab is how many records of a page share one allocation for their values.
const rowsPerSlab = 32

func (t *table) prepareGet(_ context.Context, call command.Call) (command.Task, error) {
	id, err := ReadID(call.Input)
	return command.Task{Run: func(ctx context.Context) (command.Result, error) {
		r, err := t.load(t.DB.Brief(ctx), id, unlocked)
		if err != nil {
			return command.Result{}, err
		}
		return command.Result{Model: t.Model, Records: []command.Record{r.Record}}, nil
	}}, err
}

func (t *table) prepareList(_ context.Context, call command.Call) (command.Task, error) {
	q, err := query.Parse(t.DB, t.Model, call.Caller, call.Input)
	return command.Task{Scans: !q.Plain, Run: func(ctx context.Context) (command.Result, error) { return t.page(ctx, call.Caller, q) }}, err
}

func (t *table) prepareSearch(_ context.Context, call command.Call) (command.Task, error) {
	q, err := query.Parse(t.DB, t.Model, call.Caller, call.Input)
	return command.Task{Scans: true, Run: func(ctx context.Context) (result command.Result, err error) {
		err = t.DB.Snapshot(ctx, func(ctx context.Context) (err error) {
			if result, err = t.page(ctx, call.Caller, q); err != nil {
				return err
			}
			result.Shape = command.RecordSearch
			return t.DB.QueryRow(ctx, q.Count.Text, q.Count.Args...).Scan(&result.Total)
		})
		return result, err
	}}, err
}

func (t *table) page(ctx context.Context, caller command.Caller, q query.Query) (command.Result, error) {
	width, batch := len(t.Fields), min(q.Limit, rowsPerSlab)
	result := command.Result{Model: t.Model, Shape: command.RecordList, Records: make([]command.Record, 0, batch)}
	var (
		id   string
		data []byte
		slab []jsontext.Value
		size int
	)
	if q.Plain {
		ctx = t.DB.Brief(ctx)
	}
	columns, answer := []any{&id, &data}, limits.AnswerIn(ctx)
	err := t.DB.Each(ctx, q.Page.Text, q.Page.Args, func(row store.Scanner) error {
		if len(result.Records) == q.Limit {
			result.HasMore = true
			return nil
		}
		if err := row.Scan(columns...); err != nil {
			return err
		}
		weight := max(len(data), t.emptySize)
		if size += weight; size > limits.MaxAnswer {
			return command.BadRequest("the answer would exceed %d MiB: lower limit to %d", limits.MaxAnswer>>20, len(result.Records))
		}
		if err := answer.Grow(caller.CredentialID, weight); err != nil {
			return err
		}
		if len(slab) == 0 {
			slab = make([]jsontext.Value, batch*width)
		}
		record := command.Record{ID: id, Values: slab[:width:width]}
		slab = slab[width:]
		t.split(data, &record)
		result.Records = append(result.Records, record)
		return nil
	})
	return result, err
}
