//go:build linux

package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

func (l *lab) importGrowth(ctx context.Context) (table, error) {
	t := table{{"Import on PostgreSQL after `ANALYZE`", "Invoice lines", "Rows scanned", "For each line"}}
	for _, lines := range []int{l.importRows / 10, l.importRows / 2} {
		if err := l.eachTrial(ctx, func(on *trial) error {
			scanned, err := l.importLines(ctx, on, lines)
			t.add(on.name, number(float64(lines)), number(scanned), number(scanned/float64(lines)))
			return err
		}, "PostgreSQL"); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// importLines returns how many rows of records PostgreSQL has read.
func (l *lab) importLines(ctx context.Context, on *trial, lines int) (scanned float64, err error) {
	if err := errors.Join(on.fill(ctx, "invoice", 1, `'{"state":"draft","total_minor":0}'`), on.db.Exec(ctx, "ANALYZE")); err != nil {
		return 0, err
	}
	csv := "invoice_id,quantity,unit_price_minor\n" + strings.Repeat(firstRecord+",1,100\n", lines)
	if _, err := l.obop(ctx, on.server, csv, "import", "invoice_line", "-", "--token", on.tokens[0]); err != nil {
		return 0, err
	}
	conn, err := pgx.Connect(ctx, on.db.URL)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	// A connection reports its counts as it ends.
	for inserted := 0; err == nil && inserted < lines; time.Sleep(probePause) {
		err = conn.QueryRow(ctx, "SELECT n_tup_ins, seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'records'").
			Scan(&inserted, &scanned)
	}
	return scanned, err
}
