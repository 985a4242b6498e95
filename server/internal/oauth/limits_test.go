package oauth_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server/internal/limits"
	"example.com/mcpconform/server/internal/oauth"
	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/store/storetest"
)

func TestACrowdOfRightSignInsLocksNobodyOut(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		g := NewWithT(t)
		address := oauth.Limits{Limiter: limits.New(db, time.Now)}
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
		right := func() error { return nil }

		// Each step is still under way when the next begins.
		crowd := func() error {
			for range 30 {
				g.Expect(address.TrySignIn(r, right)).To(HaveField("Status", http.StatusTooManyRequests))
			}
			return nil
		}
		for range 30 {
			next := crowd
			crowd = func() error { return address.TrySignIn(r, next) }
		}
		g.Expect(crowd()).To(Succeed())
		g.Expect(address.TrySignIn(r, right)).To(Succeed())
	})
}
