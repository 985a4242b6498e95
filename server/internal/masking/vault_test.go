package masking

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/store/storetest"
)

var (
	agent  = command.Caller{Kind: command.AgentToken, CredentialID: "token"}
	person = &command.Model{Name: "person", Fields: []*command.Field{{Name: "name", PersonalData: true}}}
)

func newVaults(t *testing.T, db *store.DB) *Vaults {
	t.Helper()
	g := NewWithT(t)
	g.Expect(db.Exec(t.Context(), "INSERT INTO accounts (id, kind, name, group_names, created_at) VALUES ('owner', 'password', 'owner', '', 0)")).Error().To(Succeed())
	g.Expect(db.Exec(t.Context(), "INSERT INTO credentials (id, account_id, kind, label, scopes, created_at) VALUES ('token', 'owner', 'agent', '', '', 0)")).Error().To(Succeed())
	key, err := secret.ParseKey(secret.New(""))
	g.Expect(err).NotTo(HaveOccurred())
	return New(db, key, time.Now)
}

func named(name string) command.Result {
	return command.Result{Model: person, Records: []command.Record{{ID: name, Values: []jsontext.Value{fmt.Appendf(nil, "%q", name)}}}}
}

func shownAs(token string) OmegaMatcher {
	return HaveField("Value", WithTransform(jsontext.Value.String, ContainSubstring(`"name":"`+token+`"`)))
}

func TestAFullVaultRefusesNewMasksAndKeepsItsOwn(t *testing.T) {
	for column, nearlyFull := range map[string]int{"masks": maxMasks - 1, "bytes": maxBytes - len(`"b"`)} {
		t.Run(column, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db *store.DB) {
				g, vaults, ctx := NewWithT(t), newVaults(t, db), t.Context()
				g.Expect(vaults.Show(ctx, agent, Vault{}, named("a"))).To(shownAs("NAME_1"))
				g.Expect(db.Exec(ctx, "UPDATE vaults SET "+column+" = $1", nearlyFull)).To(BeEquivalentTo(1))

				g.Expect(vaults.Show(ctx, agent, Vault{}, named("b"))).To(shownAs("NAME_2"))
				_, err := vaults.Show(ctx, agent, Vault{}, named("c"))
				g.Expect(command.AsError(err)).To(HaveField("Code", "vault_full"))
				g.Expect(vaults.Show(ctx, agent, Vault{}, named("a"))).To(shownAs("NAME_1"))
				g.Expect(vaults.Show(ctx, agent, ProcessVault(), named("c"))).To(shownAs("NAME_3"))
			})
		})
	}
}

func TestAMaskIsSealedAndLeavesWithItsProcess(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		g, vaults, ctx, vault := NewWithT(t), newVaults(t, db), t.Context(), ProcessVault()
		g.Expect(vaults.Show(ctx, agent, vault, named("a private name"))).To(shownAs("NAME_1"))
		var sealed []byte
		stored := db.QueryRow(ctx, "SELECT sealed FROM mask_runs")
		g.Expect(stored.Scan(&sealed)).To(Succeed())
		g.Expect(string(sealed)).NotTo(ContainSubstring("private"))

		g.Expect(vaults.End(ctx, vault)).To(Succeed())
		g.Expect(stored.Scan(&sealed)).To(MatchError(store.ErrNoRows))
	})
}
