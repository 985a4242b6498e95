package records_test

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/query"
	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/store/storetest"
)

// lookup is a search that an index serves, in a database that fillInvoices made.
type lookup struct {
	name, model string
	// filter has places for the ids of one or two invoices.
	filter string
	rows   int
}

var (
	linesOfOne = lookup{"lines-of-one-invoice", "invoice_line", `{"field":"invoice_id","op":"eq","value":%[1]q}`, linesPerInvoice}
	linesOfTwo = lookup{"in-on-a-reference", "invoice_line", `{"field":"invoice_id","op":"in","value":[%q,%q]}`, 2 * linesPerInvoice}
	invoices   = lookup{"in-on-id", "invoice", `{"field":"id","op":"in","value":[%q,%q]}`, 2}
	auditOfOne = lookup{"audit-entries-of-one-record", "audit_event", `{"field":"record_id","op":"eq","value":%[1]q}`, entriesPerInvoice}
	auditOfTwo = lookup{"audit-entries-of-two-records", "audit_event", `{"field":"record_id","op":"in","value":[%q,%q]}`, 2 * entriesPerInvoice}
)

// input asks about the invoice with that serial number, and the next.
func (l lookup) input(serial int) jsontext.Value {
	id := func(n int) string { return fmt.Sprint(idPrefix, firstSerial+n) }
	return fmt.Appendf(nil, `{"limit":25,"filter":[`+l.filter+`]}`, id(serial), id(serial+1))
}

const (
	linesPerInvoice   = 5
	entriesPerInvoice = 4
	recordsPerInvoice = 1 + linesPerInvoice + entriesPerInvoice
)

// fillInvoices makes that many records: invoices, their lines and their audit entries.
func fillInvoices(tb testing.TB, db *store.DB, records int) {
	tb.Helper()
	count := records / recordsPerInvoice
	serials := func(each int) string {
		return fmt.Sprintf(`WITH RECURSIVE serials (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM serials WHERE n + 1 < %[1]d),
			ids AS (SELECT '%[2]s' || (%[3]d + n) AS id, '%[2]s' || (%[3]d + n / %[4]d) AS invoice FROM serials) `, count*each, idPrefix, firstSerial, each)
	}
	insert := func(model, data string) string {
		return "INSERT INTO records (model, id, revision, data, folded) SELECT '" + model + "', id, 1, (" + data + ")" + db.Pick("", "::jsonb") + ", '{}' FROM ids"
	}
	for _, statement := range []string{
		serials(1) + insert("invoice", `'{"state":"draft","total_minor":500}'`),
		serials(linesPerInvoice) + insert("invoice_line", `'{"invoice_id":"' || invoice || '","quantity":1,"unit_price_minor":100,"amount_minor":100}'`),
		serials(linesPerInvoice) + "INSERT INTO record_references (target_id, model, field, record_id) SELECT invoice, 'invoice_line', 'invoice_id', id FROM ids",
		serials(entriesPerInvoice) + insert("audit_event", `'{"actor":"ada","command":"invoice.update","record_id":"' || invoice || '"}'`),
	} {
		if _, err := db.Exec(tb.Context(), statement); err != nil {
			tb.Fatal(err)
		}
	}
}

func TestLookupsReadOnlyTheirOwnRecords(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		fillInvoices(t, db, 20_000)
		for _, statistics := range []string{"SELECT 'none'", db.Pick("SELECT 'SQLite is never analyzed'", "ANALYZE")} {
			NewWithT(t).Expect(db.Exec(t.Context(), statistics)).Error().To(Succeed())
			for _, l := range []lookup{linesOfOne, linesOfTwo, invoices, auditOfOne, auditOfTwo} {
				g, f := NewWithT(t), openBuiltIn(t, db, l.model)
				g.Expect(f.call(t.Context(), "search", l.input(1500))).To(And(HaveField("Records", HaveLen(l.rows)), HaveField("Total", BeEquivalentTo(l.rows))))
				q, err := query.Parse(db, f.model, command.OperatorCaller(0), l.input(1500))
				g.Expect(err).NotTo(HaveOccurred())
				expectNarrow(t, db, q.Page)
				expectNarrow(t, db, q.Count)
			}
		}
	})
}

var (
	// SQLite names the columns that it finds rows by. The model alone would be all of its records.
	sqliteScan   = regexp.MustCompile(`SCAN (r|records)\b|\(model=\?\)`)
	postgresRows = regexp.MustCompile(`(?:actual rows=|Rows Removed by [\w ]+: )(\d+)`)
)

func expectNarrow(t *testing.T, db *store.DB, statement query.Statement) {
	t.Helper()
	steps, err := store.All(t.Context(), db, func(row store.Scanner) (step string, err error) {
		if db.Dialect == store.SQLite {
			return step, row.Scan(new(int), new(int), new(int), &step)
		}
		return step, row.Scan(&step)
	}, db.Pick("EXPLAIN QUERY PLAN ", "EXPLAIN (ANALYZE, TIMING OFF, COSTS OFF) ")+statement.Text, statement.Args...)
	g, plan := NewWithT(t), strings.Join(steps, "\n")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plan).To(ContainSubstring("records"))
	g.Expect(sqliteScan.FindString(plan)).To(BeEmpty(), plan)
	for _, match := range postgresRows.FindAllStringSubmatch(plan, -1) {
		g.Expect(strconv.Atoi(match[1])).To(BeNumerically("<=", 25), plan)
	}
}

func TestOnlyAShortWalkOfThePrimaryKeySkipsItsTurn(t *testing.T) {
	f := openFleet(t, storetest.Open(t, "memory:"))
	for call, scans := range map[string]bool{
		`get {"id":"a"}`: false, `list {}`: false, `list {"limit":100,"offset":1000}`: false,
		`list {"limit":101}`: true, `list {"offset":1001}`: true, `list {"order":[{"field":"plate"}]}`: true, `search {}`: true,
		`list {"filter":[{"field":"plate","op":"contains","value":"a"}]}`: true,
	} {
		name, input, _ := strings.Cut(call, " ")
		NewWithT(t).Expect(f.commands[name].Prepare(t.Context(), command.Call{Caller: command.OperatorCaller(0), Input: jsontext.Value(input)})).
			To(HaveField("Scans", scans), call)
	}
}

func TestAnImportStaysLinearAfterASmallTableWasAnalyzed(t *testing.T) {
	g, db := NewWithT(t), storetest.Open(t, storetest.PostgresURL(t))
	fillInvoices(t, db, recordsPerInvoice)
	g.Expect(db.Exec(t.Context(), "ANALYZE")).Error().To(Succeed())
	const rows = 600
	csv := "invoice_id,quantity,unit_price_minor\n" + strings.Repeat(fmt.Sprint(idPrefix, firstSerial, ",1,100\n"), rows)
	g.Expect(db.Write(t.Context(), func(ctx context.Context) error {
		_, err := openBuiltIn(t, db, "invoice_line").call(ctx, "bulk_create", fmt.Appendf(nil, `{"csv":%q}`, csv))
		g.Expect(err).NotTo(HaveOccurred())
		var scanned, updated int
		g.Expect(db.QueryRow(ctx, "SELECT seq_tup_read + idx_tup_fetch, n_tup_upd FROM pg_stat_xact_user_tables WHERE relname = 'records'").
			Scan(&scanned, &updated)).To(Succeed())
		// The table is read whole only while it has a few pages. Doing so for every row would be 300 a row.
		g.Expect(scanned).To(BeNumerically("<", 50*rows))
		g.Expect(updated).To(Equal(1), "versions of the invoice, which each lookup passes")
		return nil
	})).To(Succeed())
	invoice, err := openBuiltIn(t, db, "invoice").call(t.Context(), "get", fmt.Appendf(nil, `{"id":"%s%d"}`, idPrefix, firstSerial))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(invoice.Records[0].Values).To(ContainElement(BeEquivalentTo(fmt.Sprint(100 * (linesPerInvoice + rows)))))
}
