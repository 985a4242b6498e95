package records

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"slices"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/query"
	"example.com/mcpconform/server/internal/value"
)

// invoicing holds the rules of invoices and their lines. Every write to a line locks and saves
// its invoice, so posting waits for it and the invoice's revision covers the lines.
type invoicing struct {
	invoices, lines *table
}

func (b invoicing) linesOf(caller command.Caller, id string) *command.Parts {
	return &command.Parts{Model: b.lines.Model, Read: func(ctx context.Context) ([]command.Record, bool, error) {
		input := fmt.Appendf(nil, `{"filter":[{"field":"invoice_id","op":"eq","value":%s}],"limit":%d}`, value.OfString(id), command.MaxParts)
		q, err := query.Parse(b.lines.DB, b.lines.Model, caller, input)
		if err != nil {
			return nil, false, err
		}
		page, err := b.lines.page(ctx, caller, q)
		if command.IsCallersFault(err) { // The page would be too large.
			return nil, false, nil
		}
		return page.Records, !page.HasMore, err
	}}
}

func refusePosted(invoice *row) error {
	if value.String(invoice.get("state")) != "posted" {
		return nil
	}
	return command.Refuse(http.StatusConflict, "immutable_record", "invoice %s is posted: neither it nor its lines can change", invoice.ID)
}

func (b invoicing) settleInvoice(ctx context.Context, c change) error {
	switch {
	case c.before == nil:
		c.after.set("total_minor", value.OfInt(0))
	case c.runs("post"):
		return b.post(ctx, c.after)
	}
	return nil
}

func (b invoicing) post(ctx context.Context, invoice *row) error {
	issued, due := value.String(invoice.get("issue_date")), value.String(invoice.get("due_date"))
	switch {
	case value.Int(invoice.get("total_minor")) <= 0:
		return command.Refuse(http.StatusBadRequest, "assertion_failed", "an invoice needs a positive total_minor to be posted: add lines first")
	case due != "" && due < issued:
		return command.Refuse(http.StatusBadRequest, "assertion_failed", "an invoice cannot be posted with a due_date before its issue_date")
	}
	year := b.invoices.Now().UTC().Format("2006")
	if issued != "" {
		year = issued[:len(year)]
	}
	// A sequence would leave a gap after a rollback. This row stays locked until the commit.
	var number int64
	err := b.invoices.DB.QueryRow(ctx, `
		INSERT INTO record_counters AS c (name, value) VALUES ($1, 1)
		ON CONFLICT (name) DO UPDATE SET value = c.value + 1 RETURNING value`, "invoice "+year).Scan(&number)
	invoice.set("number", value.OfString(fmt.Sprintf("INV-%s-%05d", year, number)))
	return err
}

func (b invoicing) settleLine(ctx context.Context, c change) error {
	shifts := map[string]*big.Int{}
	if c.after != nil {
		amount := new(big.Int).Mul(integer(c.after, "quantity"), integer(c.after, "unit_price_minor"))
		if !amount.IsInt64() {
			return command.BadRequest("invoice_line.amount_minor would not fit a 64-bit integer")
		}
		c.after.set("amount_minor", value.OfInt(amount.Int64()))
		shifts[value.String(c.after.get("invoice_id"))] = amount
	}
	if c.before != nil {
		id := value.String(c.before.get("invoice_id"))
		if shifts[id] == nil {
			shifts[id] = new(big.Int)
		}
		shifts[id].Sub(shifts[id], integer(c.before, "amount_minor"))
	}
	// In one order, so that two lines moving opposite ways do not deadlock.
	for _, id := range slices.Sorted(maps.Keys(shifts)) {
		if err := b.shiftTotal(ctx, c.related, id, shifts[id]); err != nil {
			return err
		}
	}
	return nil
}

func (b invoicing) shiftTotal(ctx context.Context, changed related, id string, shift *big.Int) (err error) {
	invoice := changed[id]
	if invoice == nil {
		if invoice, err = b.invoices.load(ctx, id, toChange); err != nil {
			return err
		}
	}
	if err := refusePosted(invoice); err != nil {
		return err
	}
	total := new(big.Int).Add(integer(invoice, "total_minor"), shift)
	if !total.IsInt64() {
		return command.BadRequest("invoice.total_minor would not fit a 64-bit integer")
	}
	invoice.set("total_minor", value.OfInt(total.Int64()))
	changed[id] = invoice
	return nil
}

func integer(r *row, field string) *big.Int { return big.NewInt(value.Int(r.get(field))) }
