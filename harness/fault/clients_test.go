package fault

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAScriptByNameKnowsItsStage(t *testing.T) {
	g := NewWithT(t)
	scripts, err := Stage{Token: "the-token"}.Scripts("errand", "no-sign-in", "three-tools-a-page")
	g.Expect(err).NotTo(HaveOccurred())
	var front Proxy
	front.Set(scripts...)
	var sent string
	server := front.Front(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { sent = r.Header.Get("Authorization") }))
	server.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/mcp", nil))
	g.Expect(sent).To(Equal("Bearer the-token"))
}
