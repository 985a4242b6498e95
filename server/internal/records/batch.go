package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/sheet"
	"example.com/mcpconform/server/internal/value"
)

// The limits of one bulk_create. A file that is imported beside the database may be larger,
// but not without end: it is one transaction, and SQLite's other writers wait for it.
const (
	maxBatchRows  = 1000
	maxBatchCSV   = 1 << 20
	MaxImportRows = value.LongestList
	MaxImportSize = 16 << 20
)

// BulkInput is the input of bulk_create.
type BulkInput struct {
	Rows   value.List[jsontext.Value] `json:"rows,omitzero"`
	CSV    *string                    `json:"csv,omitzero"`
	Mode   string                     `json:"mode,omitzero"`
	DryRun bool                       `json:"dry_run"`
	Key    *string                    `json:"idempotency_key,omitzero"`
}

// allowance is how much one call may carry, and who is told how far it has got.
type allowance struct {
	maxRows, maxCSV int
	progress        func(done, total int)
}

type allowanceKey struct{}

// Importing gives a bulk_create made with the returned context the limits of a file import,
// and has it report its progress in rows.
func Importing(ctx context.Context, progress func(done, total int)) context.Context {
	return context.WithValue(ctx, allowanceKey{}, allowance{MaxImportRows, MaxImportSize, progress})
}

func allowanceIn(ctx context.Context) allowance {
	if granted, ok := ctx.Value(allowanceKey{}).(allowance); ok {
		return granted
	}
	return allowance{maxBatchRows, maxBatchCSV, func(int, int) {}}
}

func (a allowance) tooManyRows() error {
	return command.BadRequest("at most %d rows can be created at once: split them", a.maxRows)
}

// batch is a bulk_create whose rows have been checked as far as is possible without the database.
type batch struct {
	allowance
	mode, source string
	dryRun       bool
	// key is empty in a dry run.
	key, fingerprint string
	headerLine       int
	rows             []batchRow
}

type batchRow struct {
	line  int
	given fields
	err   error
}

var keyFormat = regexp.MustCompile(`^[!-~]{1,128}$`)

func (in BulkInput) check() error {
	switch {
	case (in.Rows == nil) == (in.CSV == nil):
		return command.BadRequest("give either rows or csv")
	case in.Mode != "" && in.Mode != AllOrNothing && in.Mode != Partial:
		return command.BadRequest("mode must be %s or %s", AllOrNothing, Partial)
	case in.Key != nil && !in.DryRun && !keyFormat.MatchString(*in.Key):
		return command.BadRequest("idempotency_key must be 1 to 128 visible ASCII characters")
	}
	return nil
}

func (t *table) readBatch(ctx context.Context, call command.Call) (*batch, error) {
	input, err := command.Decode[BulkInput](call.Input)
	if err := cmp.Or(err, input.check()); err != nil {
		return nil, err
	}
	b := &batch{allowance: allowanceIn(ctx), mode: cmp.Or(input.Mode, AllOrNothing), dryRun: input.DryRun}
	if input.CSV != nil {
		err = t.readCSV(ctx, call, b, *input.CSV)
	} else {
		err = t.readRows(ctx, call, b, input.Rows)
	}
	switch {
	case err != nil:
		return nil, err
	case len(b.rows) == 0:
		return nil, command.BadRequest("there are no rows to create")
	case input.Key == nil || b.dryRun:
		return b, nil
	}
	// The data is compared as it was sent. With masks restored, a replay would confirm a guess.
	input.Mode = b.mode
	sent, err := json.Marshal(input, jsontext.ReorderRawObjects(true))
	b.key, b.fingerprint = *input.Key, t.Key.Fingerprint(sent)
	return b, err
}

func (t *table) readRows(ctx context.Context, call command.Call, b *batch, rows []jsontext.Value) error {
	if len(rows) > b.maxRows {
		return b.tooManyRows()
	}
	b.source = "rows"
	for _, raw := range rows {
		row := batchRow{err: command.BadRequest("a row must be an object")}
		if raw.Kind() == '{' {
			row.given, row.err = t.readNew(ctx, call, raw)
		}
		b.rows = append(b.rows, row)
	}
	return nil
}

func (t *table) readCSV(ctx context.Context, call command.Call, b *batch, text string) error {
	if len(text) > b.maxCSV {
		return command.BadRequest("csv holds at most %d MiB: split it", b.maxCSV>>20)
	}
	read, err := sheet.Read(text, Columns(t.Model, call.Caller), b.maxRows)
	if errors.Is(err, sheet.ErrTooManyRows) {
		return b.tooManyRows()
	}
	if err != nil {
		return command.BadRequest("%v", err)
	}
	b.source, b.headerLine = "csv", read.HeaderLine
	for _, row := range read.Rows {
		given, err := t.readCells(ctx, call, row.Cells)
		b.rows = append(b.rows, batchRow{line: row.Line, given: given, err: err})
	}
	if last := len(b.rows) - 1; last > 0 && b.rows[last].err == nil {
		b.rows[last].err = t.refuseTotals(b.rows[:last], b.rows[last], read.Rows[last].Cells)
	}
	return nil
}

// Columns are those that caller may have in a sheet of model's records.
func Columns(model *command.Model, caller command.Caller) sheet.Columns {
	columns := sheet.Columns{Refuse: func(name string) error {
		_, err := writableField(model, caller, name)
		return err
	}}
	for _, field := range writable(model, caller) {
		columns.Fields = append(columns.Fields, field.Name)
	}
	return columns
}

func (t *table) readCells(ctx context.Context, call command.Call, cells map[string]string) (fields, error) {
	given := fields{}
	for _, field := range t.Fields {
		cell, filled := cells[field.Name]
		if !filled {
			continue
		}
		// A token may stand for a number or a date, so it is restored before any conversion.
		v, err := call.Unmask(ctx, field, value.OfString(cell))
		switch {
		case err != nil:
			return nil, err
		case v == nil:
			if v, err = value.FromText(field, cell); err != nil {
				return nil, t.refuseValue(field, err)
			}
		case t.takesNoForeignMask(field):
			return nil, t.refuseForeignMask(field.Name)
		}
		if given[field.Name], err = t.checkValue(field, v); err != nil {
			return nil, err
		}
	}
	return given, t.checkNew(given)
}

func (t *table) bulkSchema(caller command.Caller) schema {
	return object(properties{
		{"rows", schema{
			Type: "array", Items: new(t.createSchema(caller)), MaxItems: maxBatchRows,
			Description: fmt.Sprintf("At most %d records, each as for create. Give rows or csv.", maxBatchRows),
		}},
		{"csv", schema{Type: "string", Description: fmt.Sprintf(
			"CSV text of at most %d rows and %d MiB, under a header that names fields. An empty cell omits its field.", maxBatchRows, maxBatchCSV>>20)}},
		{"mode", schema{
			Type: "string", Enum: []string{AllOrNothing, Partial},
			Description: "all_or_nothing (default): one bad row refuses the call. partial: good rows are kept, bad ones reported.",
		}},
		{"dry_run", schema{Type: "boolean", Description: "Check and report, but write nothing."}},
		{"idempotency_key", schema{
			Type:        "string",
			Description: "1 to 128 visible ASCII characters. For 24 hours, the same key and data return the first report and create nothing.",
		}},
	})
}
