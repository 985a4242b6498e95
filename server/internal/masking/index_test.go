package masking

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/store/storetest"
)

// nameOf has a line feed, and now and then more bytes than a run.
func nameOf(n int) jsontext.Value {
	if n%97 == 96 {
		return fmt.Appendf(nil, `"%d%s"`, n, strings.Repeat("x", maxRunBytes))
	}
	return fmt.Appendf(nil, `"Person\n%d"`, n)
}

// tokensOf shows count people from the one numbered first.
func tokensOf(ctx context.Context, g Gomega, vaults *Vaults, first, count int) []string {
	page := command.Result{Model: person, Shape: command.RecordList}
	for n := first; n < first+count; n++ {
		page.Records = append(page.Records, command.Record{ID: fmt.Sprint(n), Values: []jsontext.Value{nameOf(n)}})
	}
	outcome, err := vaults.Show(ctx, agent, Vault{}, page)
	g.Expect(err).NotTo(HaveOccurred())
	var rows []map[string]string
	g.Expect(json.Unmarshal(outcome.Value, &rows)).To(Succeed())
	tokens := make([]string, len(rows))
	for i, row := range rows {
		tokens[i] = row["name"]
	}
	return tokens
}

func restore(ctx context.Context, vaults *Vaults, token string) (jsontext.Value, error) {
	labels := map[string]bool{"NAME": true, "EMAIL": true}
	return vaults.Restore(ctx, agent, Vault{}, labels, person.Fields[0], fmt.Appendf(nil, "%q", token))
}

func TestProcessesAgreeOnMasksThroughRestartsRollbacksAndExpiry(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		g, random, ctx, now := NewWithT(t), rand.New(rand.NewPCG(3, 3)), t.Context(), time.Now()
		key := newVaults(t, db).key
		start := func() *Vaults { return New(db, key, func() time.Time { return now }) }
		processes := []*Vaults{start(), start(), start()}
		shown, owners := map[int]string{}, map[string]int{}
		for range 120 {
			which, first, count := random.IntN(len(processes)), random.IntN(600), 1+random.IntN(150)
			switch random.IntN(12) {
			case 0:
				processes[which] = start()
			case 1:
				processes[which].known = cache{}
			case 2, 3:
				g.Expect(db.Write(ctx, func(ctx context.Context) error {
					tokensOf(ctx, g, processes[which], first+100, count)
					return errors.ErrUnsupported
				})).To(MatchError(errors.ErrUnsupported))
			case 4:
				now, shown = now.Add(credentialLifetime), map[int]string{}
			}
			tokens := tokensOf(ctx, g, processes[which], first, count)
			for i, token := range tokens {
				if _, known := shown[first+i]; !known {
					g.Expect(owners[token]).To(BeZero(), "%s is given twice", token)
					shown[first+i], owners[token] = token, 1
				}
				g.Expect(token).To(Equal(shown[first+i]))
			}
			i := random.IntN(count)
			g.Expect(restore(ctx, processes[0], tokens[i])).To(Equal(nameOf(first + i)))
		}
	})
}

func TestAVaultThatIsSweptDuringAReadLeavesNoMasksInMemory(t *testing.T) {
	for name, forget := range map[string]func(*Vaults){
		"cached":  func(v *Vaults) { v.indexes = indexes{} },
		"indexed": func(v *Vaults) { v.known = cache{} },
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db *store.DB) {
				g, vaults, ctx, start := NewWithT(t), newVaults(t, db), t.Context(), time.Now()
				vaults.now = func() time.Time { return start }
				tokensOf(ctx, g, vaults, 0, 1)
				forget(vaults)
				// The read begins in the vault's last second, and the sweep gets to the database first.
				vaults.now = func() time.Time {
					vaults.now = func() time.Time { return start.Add(credentialLifetime) }
					g.Expect(vaults.Sweep(ctx)).To(Succeed())
					return start.Add(credentialLifetime - time.Second)
				}
				tokensOf(ctx, g, vaults, 0, 2)

				for n, token := range tokensOf(ctx, g, vaults, 0, 2) {
					g.Expect(restore(ctx, vaults, token)).To(Equal(nameOf(n)))
				}
			})
		})
	}
}

func TestOverlappingPagesAtOnceAgreeOnTheirMasks(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		g, vaults := NewWithT(t), newVaults(t, db)
		pages := make([][]string, 12)
		var readers sync.WaitGroup
		for i := range pages {
			readers.Go(func() { pages[i] = tokensOf(t.Context(), g, vaults, 10*i, 30) })
		}
		readers.Wait()
		all := tokensOf(t.Context(), g, New(db, vaults.key, time.Now), 0, 140)
		for i, page := range pages {
			g.Expect(page).To(Equal(all[10*i:][:30]))
		}
		g.Expect(slices.Compact(slices.Sorted(slices.Values(all)))).To(HaveLen(140))
		g.Expect(tokensOf(t.Context(), g, vaults, 140, 1)).To(ConsistOf("NAME_141"))
	})
}

func TestAPageOfNewMasksIsOneRowThatGivesOnlyItsOwnTokens(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		g, vaults := NewWithT(t), newVaults(t, db)
		g.Expect(tokensOf(t.Context(), g, vaults, 0, 40)).To(HaveLen(40))
		var rows int
		g.Expect(db.QueryRow(t.Context(), "SELECT COUNT(*) FROM mask_runs").Scan(&rows)).To(Succeed())
		g.Expect(rows).To(Equal(1))
		for _, token := range []string{"NAME_0", "NAME_41", "NAME_07", "EMAIL_7", "NAME_99999999999999999999"} {
			g.Expect(restore(t.Context(), vaults, token)).Error().To(HaveField("Code", "invalid_token"), token)
		}
	})
}

func TestIndexesAreBoundedAndNeverHaveAGap(t *testing.T) {
	g, full := NewWithT(t), run{1, make([]fingerprint, maxMasks)}
	for i := range full.fingerprints {
		full.fingerprints[i] = fingerprint{byte(i), byte(i >> 8), byte(i >> 16)}
	}
	var x indexes
	for _, vault := range []string{"a", "b", "c", "d"} {
		x.add(lookup{vaultID: vault, expiresAt: 1, runs: []run{full}}, 0)
	}
	g.Expect(x.vaults).To(HaveLen(3))

	x.add(lookup{vaultID: "dropped", expiresAt: 1, indexed: 5, runs: []run{{6, []fingerprint{{}}}}}, 0)
	g.Expect(x.search("dropped", 0, nil).indexed).To(BeZero())
}

func TestMasksStoredOneToARowStayWhatTheyWere(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		g, vaults, ctx := NewWithT(t), newVaults(t, db), t.Context()
		exec := func(statement string, args ...any) { g.Expect(db.Exec(ctx, statement, args...)).Error().To(Succeed()) }
		exec("DROP TABLE mask_runs")
		exec("CREATE TABLE masks (vault_id TEXT, fingerprint TEXT, token TEXT, sealed BYTEA)")
		exec("INSERT INTO vaults (id, credential_id, masks, bytes, expires_at) VALUES ('token', 'token', 2, 0, $1)", int64(math.MaxInt64))
		exec("INSERT INTO mask_counters (credential_id, issued) VALUES ('token', 10)")
		for n, token := range []string{"NAME_10", "NAME_9"} {
			exec("INSERT INTO masks VALUES ('token', $1, $2, $3)",
				vaults.key.Fingerprint(fmt.Appendf(nil, "name..%d%s", n, nameOf(n))), token, vaults.key.Seal("mask token "+token, nameOf(n)))
		}
		exec(storetest.Migration(t, "00010_mask_runs.sql"))

		g.Expect(tokensOf(ctx, g, vaults, 0, 3)).To(Equal([]string{"NAME_10", "NAME_9", "NAME_11"}))
		g.Expect(restore(ctx, vaults, "NAME_9")).To(Equal(nameOf(1)))
	})
}
