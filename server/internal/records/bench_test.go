package records_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/store/storetest"
)

var size = flag.Int("size", 1_000_000, "BenchmarkGrowth measures at this many records, and at a tenth of them")

type filledFleet struct {
	fleet
	records int
}

// BenchmarkGrowth shows whether reading by id and the first page slow down as a table grows.
func BenchmarkGrowth(b *testing.B) {
	storetest.EachBench(b, func(b *testing.B, empty func() *store.DB) {
		small, large := fill(b, empty(), *size/10), fill(b, empty(), *size)
		// Filling the large one can push the small one out of the system's cache, which would flatter the ratio.
		for _, f := range []filledFleet{large, small} {
			f.readAll(b)
		}
		storetest.Growth(b, "get-of-a-random-id", small, large, func(b *testing.B, f filledFleet) {
			f.expect(b, 1, "get", fmt.Sprintf(`{"id":"%s%d"}`, idPrefix, firstSerial+rand.IntN(f.records)))
		})
		storetest.Growth(b, "first-20-of-list", small, large, func(b *testing.B, f filledFleet) {
			f.expect(b, 20, "list", `{"limit":20}`)
		})
	})
}

// BenchmarkGrowthOfLookups does the same for what an invoice's page and the audit log ask.
func BenchmarkGrowthOfLookups(b *testing.B) {
	storetest.EachBench(b, func(b *testing.B, empty func() *store.DB) {
		small, large := empty(), empty()
		fillInvoices(b, large, *size)
		fillInvoices(b, small, *size/10)
		for _, l := range []lookup{linesOfOne, linesOfTwo, invoices, auditOfOne} {
			few, many := filledFleet{openBuiltIn(b, small, l.model), *size / 10}, filledFleet{openBuiltIn(b, large, l.model), *size}
			storetest.Growth(b, l.name, few, many, func(b *testing.B, f filledFleet) {
				f.expect(b, l.rows, "search", string(l.input(rand.IntN(f.records/recordsPerInvoice-1))))
			})
		}
	})
}

func (f filledFleet) expect(b *testing.B, rows int, name, input string) {
	if result, err := f.call(b.Context(), name, jsontext.Value(input)); err != nil || len(result.Records) != rows {
		b.Fatalf("%d records: %v", len(result.Records), err)
	}
}

func (f filledFleet) readAll(b *testing.B) {
	var count int
	if err := f.db.QueryRow(b.Context(), "SELECT COUNT(data) FROM records").Scan(&count); err != nil || count != f.records {
		b.Fatalf("%d records: %v", count, err)
	}
}

// The ids of fill have the length of real ones, and grow as those do.
const (
	idPrefix    = "01900000-0000-7000-8000-"
	firstSerial = 100_000_000_000
)

// fill has the database make the rows: a million creations would take minutes.
func fill(b *testing.B, db *store.DB, records int) filledFleet {
	const (
		data   = `'{"plate":"WX ' || n || '","remarks":"Leased for three years","mileage":' || n || ',"bought_on":"2027-03-01","electric":true,"status":"active"}'`
		folded = `'{"plate":"wx ' || n || '","remarks":"leased for three years"}'`
	)
	statement := fmt.Sprintf(`
		WITH RECURSIVE serials (n) AS (SELECT %d UNION ALL SELECT n + 1 FROM serials WHERE n + 1 < %d)
		INSERT INTO records (model, id, revision, data, folded)
		SELECT 'fleet_vehicle', '%s' || n, 1, (%s)%[6]s, (%[5]s)%[6]s FROM serials`,
		firstSerial, firstSerial+records, idPrefix, data, folded, db.Pick("", "::jsonb"))
	if _, err := db.Exec(b.Context(), statement); err != nil {
		b.Fatal(err)
	}
	return filledFleet{openFleet(b, db), records}
}
