package fault

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/internal/proxy"
)

// echo answers with the request's body as its result, under an id that a float would round.
var echo = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":9007199254740993,"result":`+string(body)+`}`)
})

func TestFaultsComposeAndSwitch(t *testing.T) {
	g := NewWithT(t)
	var front Proxy
	handler := front.Front(echo)
	ping := func(names ...string) string {
		faults, err := Named(names...)
		g.Expect(err).NotTo(HaveOccurred())
		front.Set(faults...)
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, proxy.MCPPath, strings.NewReader(`{"method":"ping"}`)))
		return answer.Body.String()
	}
	g.Expect(ping("pong", "no-jsonrpc-member")).To(Equal(`{"id":9007199254740993,"result":{"method":"ping","pong":true}}`))
	g.Expect(ping("pong", "sse-answers")).To(HaveSuffix(`"pong":true}}` + "\n\n"))
	g.Expect(ping()).To(Equal(`{"jsonrpc":"2.0","id":9007199254740993,"result":{"method":"ping"}}`))
	g.Expect(Named("pong", "pnog")).Error().To(MatchError(ContainSubstring(`"pnog"`)))
}

func TestFaultsAreNamedOnceAndDescribed(t *testing.T) {
	g := NewWithT(t)
	seen := map[string]bool{}
	for _, fault := range All() {
		g.Expect(seen).NotTo(HaveKey(fault.Name))
		g.Expect(fault.Name).To(MatchRegexp(`^[a-z0-9]+(-[a-z0-9]+)*$`))
		g.Expect(fault.Summary).NotTo(BeEmpty(), fault.Name)
		seen[fault.Name] = true
	}
}

// Checks send broken requests on purpose, and a proxy that gave way would be blamed on the server.
func TestNoFaultPanicsOnBrokenInput(t *testing.T) {
	paths := []string{proxy.MCPPath, proxy.ResourcePath, proxy.MetadataPath, proxy.RegisterPath, proxy.AuthorizePath, proxy.TokenPath, proxy.RevokePath}
	bodies := []string{
		"", "null", "[]", "[1]", `"text"`, "{", "\xff", `{"id":1,"id":2}`, "code=%zz&client_id=a",
		`{"id":null,"method":"tools/list","params":7}`, `{"method":"tools/call","params":{"_meta":[],"cursor":{}}}`,
	}
	for _, fault := range All() {
		var front Proxy
		front.Set(fault)
		for _, path := range paths {
			for _, body := range bodies {
				request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(body))
				serve := func() { front.Front(echo).ServeHTTP(httptest.NewRecorder(), request) }
				NewWithT(t).Expect(serve).NotTo(Panic(), "%s on %s %q", fault.Name, path, body)
			}
		}
	}
}

func TestWhichLinesExpectAnAnswer(t *testing.T) {
	const notification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	const request = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for line, want := range map[string]bool{
		request: true, "[" + notification + "," + request + "]": true, "{": true, "[]": true, `{"method":"ping"}`: true,
		notification: false, "[" + notification + "]": false, `{"jsonrpc":"2.0","id":1,"result":{}}`: false,
	} {
		NewWithT(t).Expect(proxy.ExpectsAnswer(Body(line))).To(Equal(want), line)
	}
}
