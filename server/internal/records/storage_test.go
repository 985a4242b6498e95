package records_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/records"
	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/store/storetest"
)

// Stored JSON is cut up without being parsed, and PostgreSQL writes it anew.
func TestValuesComeBackByteForByte(t *testing.T) {
	pieces := []string{`"`, `\`, `\"`, `":`, `", "size": "`, `}`, `{`, `,`, ` `, "\n", "\x01", "\x7f", "\u2028", "é", "😀", "/", "a"}
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		f, random := openFleet(t, db), rand.New(rand.NewPCG(1, 1))
		for i := range 60 {
			random.Shuffle(len(pieces), func(a, b int) { pieces[a], pieces[b] = pieces[b], pieces[a] })
			text := strings.Join(pieces[:random.IntN(6)], "")
			created := f.must(t, "create", object{"plate": fmt.Sprint(i, text), "remarks": text, "mileage": int64(random.Uint64()), "electric": i%2 == 0})
			NewWithT(t).Expect(f.must(t, "get", object{"id": created.Records[0].ID}).Records).To(Equal(created.Records))
		}
	})
}

func TestAProcessThatMissedAnUpgradeWritesNothing(t *testing.T) {
	g, f := NewWithT(t), openFleet(t, storetest.Open(t, "memory:"))
	target := `{"id":"` + f.must(t, "create", object{"plate": "A"}).Records[0].ID + `"}`
	g.Expect(f.db.Exec(t.Context(), "UPDATE catalogue SET version = 2")).To(BeEquivalentTo(1))
	for name, input := range map[string]string{
		"create": `{"plate":"B"}`, "bulk_create": `{"rows":[{"plate":"B"}]}`, "update": target, "delete": target, "sell": target,
	} {
		g.Expect(f.call(t.Context(), name, jsontext.Value(input))).Error().To(MatchError(command.ErrCatalogueChanged), name)
	}
}

func TestAnUpgradeWaitsForTheWritesUnderWay(t *testing.T) {
	g, f := NewWithT(t), openFleet(t, storetest.Open(t, storetest.PostgresURL(t)))
	g.Expect(f.db.Write(t.Context(), func(ctx context.Context) error {
		g.Expect(f.call(ctx, "create", jsontext.Value(`{"plate":"A"}`))).Error().To(Succeed())
		f.must(t, "create", object{"plate": "B"})
		var free bool
		err := f.db.QueryRow(t.Context(), "SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))", records.ModulesLock).Scan(&free)
		g.Expect(free).To(BeFalse())
		return err
	})).To(Succeed())
}

func TestAnAnswerIsBoundedInBytes(t *testing.T) {
	g := NewWithT(t)
	f := openFleet(t, storetest.Open(t, "memory:"))
	for i := range 5 {
		f.must(t, "create", object{"plate": fmt.Sprint(i), "remarks": strings.Repeat("x", 7<<19)})
	}
	_, err := f.call(t.Context(), "list", jsontext.Value(`{}`))
	g.Expect(err).To(MatchError("the answer would exceed 16 MiB: lower limit to 4"))
	g.Expect(f.must(t, "list", object{"limit": 4}).HasMore).To(BeTrue())

	_, err = f.call(t.Context(), "create", jsontext.Value(`{"plate":"`+strings.Repeat("x", 4<<20)+`"}`))
	g.Expect(err).To(MatchError("a record holds at most 4 MiB"))
}
