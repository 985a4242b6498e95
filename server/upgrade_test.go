package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/store/storetest"
)

const (
	library = `
		module = { id = "library", version = "1.0.0", name = "Library", requires_core = "^0.2" }
		[[model]]
		name = "library_book"
		description = "A book."
		read_group = "crm.user"
		write_group = "crm.user"
		field = [
			{ name = "title", description = "Its title.", class = "none" },
			{ name = "place", description = "Where it is.", class = "none", kind = "select", options = ["shelf", "lent"] },
		]
		`
	lending = `action = [{ name = "lend", description = "Lend it.", field = "place", from = "shelf", to = "lent" }]`
)

var lendingLibrary = strings.Replace(library, "1.0.0", "1.1.0", 1) + lending

// lateBody calls meanwhile before its first byte arrives, which is after the token was looked up.
type lateBody struct {
	io.Reader
	meanwhile func()
}

func (b *lateBody) Read(p []byte) (int, error) {
	if b.meanwhile != nil {
		b.meanwhile()
		b.meanwhile = nil
	}
	return b.Reader.Read(p)
}

func TestARecordCreatedDuringAnUpgradeGetsTheNewState(t *testing.T) {
	storetest.EachURL(t, func(t *testing.T, url string) {
		g := NewWithT(t)
		srv, token := openWithAgent(t, configFor(url), "crm.user")
		g.Expect(srv.InstallModule(t.Context(), library)).Error().To(Succeed())
		g.Expect(srv.Commands(t.Context(), token)).NotTo(BeEmpty())

		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost/api/library_book/create", &lateBody{
			strings.NewReader(`{"title":"Dune"}`),
			func() {
				g.Expect(open(t, configFor(url)).InstallModule(t.Context(), lendingLibrary)).Error().To(Succeed())
			},
		})
		r.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}}
		w := httptest.NewRecorder()
		srv.ServeHTTP(w, r)
		g.Expect(w).To(HaveHTTPBody(ContainSubstring(`"place":"shelf"`)))
	})
}

func TestRecordsThatAnEarlierReleaseLeftWithoutAStateAreRepaired(t *testing.T) {
	storetest.EachURL(t, func(t *testing.T, url string) {
		g, db := NewWithT(t), storetest.Open(t, url)
		srv, token := openWithAgent(t, configFor(url), "crm.user")
		g.Expect(srv.InstallModule(t.Context(), lendingLibrary)).Error().To(Succeed())
		for _, statement := range []string{
			`INSERT INTO records (model, id, revision, data, folded)
				VALUES ('library_book', 'stuck', 1, '{}', '{}'), ('library_book', 'away', 1, '{"place":"lent"}', '{}')`,
			"ALTER TABLE modules DROP COLUMN may_lack_states",
			storetest.Migration(t, "00012_module_states.sql"),
		} {
			g.Expect(db.Exec(t.Context(), statement)).Error().To(Succeed())
		}

		restarted := open(t, configFor(url))
		lend := func(id string) *httptest.ResponseRecorder {
			return send(t, restarted, http.MethodPost, "/api/library_book/lend", token, fmt.Sprintf(`{"id":%q}`, id))
		}
		g.Expect(lend("stuck")).To(HaveHTTPStatus(http.StatusOK))
		g.Expect(lend("away")).To(HaveHTTPBody(ContainSubstring("but it is lent")))
	})
}
