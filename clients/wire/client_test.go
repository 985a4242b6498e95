package wire_test

import (
	"compress/gzip"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/wire"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnExchangeIsBoundedInTimeAndSize(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		timeout time.Duration
		want    error
	}{
		"silence": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 50 * time.Millisecond, wire.ErrTimeout},
		"a trickle": {func(w http.ResponseWriter, r *http.Request) {
			for ; r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
				_, _ = io.WriteString(w, " ")
				_ = http.NewResponseController(w).Flush()
			}
		}, 50 * time.Millisecond, wire.ErrTimeout},
		"a flood": {func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				_, _ = w.Write(make([]byte, 4096))
			}
		}, 0, wire.ErrTooLarge},
		"a small body that unpacks to a large one": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			_, _ = packer.Write(make([]byte, 1<<20))
			_ = packer.Close()
		}, 0, wire.ErrTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			g, log := NewWithT(t), &wire.Log{}
			client := wire.NewClient(wire.Options{Timeout: test.timeout, MaxBody: 100 << 10})
			_, err := wire.Do(wire.WithLog(t.Context(), log), client, wire.Request{URL: serve(t, test.handler)})
			g.Expect(err).To(MatchError(test.want))
			g.Expect(log.Take()).To(ConsistOf(HaveField("Error", HavePrefix(test.want.Error()))))
		})
	}
}

// TLS says goodbye before the socket closes. Now and then the server ends its answer in between.
func TestAnAnswerThatEndsOnlyAtTheHangUpIsATimeout(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	client := wire.NewClient(wire.Options{Timeout: 15 * time.Millisecond, RootCAs: roots})
	for range 50 {
		_, err := wire.Do(t.Context(), client, wire.Request{URL: server.URL})
		NewWithT(t).Expect(err).To(MatchError(wire.ErrTimeout))
	}
}

func TestHeadersStayWithTheirOrigin(t *testing.T) {
	g := NewWithT(t)
	echo := func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("X-Key")) }
	other := serve(t, echo)
	own := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
			return
		}
		echo(w, r)
	})
	client := wire.NewClient(wire.Options{Origin: own + "/mcp", Header: http.Header{"X-Key": {"mine"}}})
	g.Expect(wire.Do(t.Context(), client, wire.Request{URL: own + "/token"})).To(HaveField("Body", BeEquivalentTo("mine")))
	g.Expect(wire.Do(t.Context(), client, wire.Request{URL: own, Header: http.Header{"X-Key": {"probe"}}})).To(HaveField("Body", BeEquivalentTo("probe")))
	g.Expect(wire.Do(t.Context(), client, wire.Request{URL: other})).To(HaveField("Body", BeEmpty()))
	g.Expect(wire.Do(t.Context(), client, wire.Request{URL: own + "/away"})).To(HaveField("Status", http.StatusTemporaryRedirect))
}

func TestSameOrigin(t *testing.T) {
	for other, want := range map[string]bool{
		"https://A.example:443/b?c": true, "http://a.example": false, "http://a.example:443": false, "https://a.example:444": false,
		"https://b.a.example": false, "https://a.example@b.example": false, "https://a.example.b.example": false, "/mcp": false, ":": false,
	} {
		if got := wire.SameOrigin("https://a.example/mcp", other); got != want {
			t.Errorf("%s: got %v", other, got)
		}
	}
}

func TestA429IsWaitedOutAndTheBodySentAgain(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var refused atomic.Pointer[time.Time]
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if refused.CompareAndSwap(nil, new(time.Now())) || time.Since(*refused.Load()) < time.Second {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_, _ = io.Copy(w, r.Body)
	})
	log := &wire.Log{}
	request := wire.Request{Method: http.MethodPost, URL: address, Body: []byte("again")}
	g.Expect(wire.Do(wire.WithLog(t.Context(), log), wire.NewClient(wire.Options{Patience: time.Minute}), request)).To(HaveField("String()", "200 again"))
	g.Expect(log.Take()).To(HaveExactElements(HaveField("Status", 429), HaveField("Status", 200)))
}

func TestAnEndpointThatKeepsThrottlingIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	for retryAfter, most := range map[string]int{"3600": 1, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): 1, "soon": 4} {
		g := NewWithT(t)
		var requests atomic.Int32
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/free" {
				requests.Add(1)
				w.Header().Set("Retry-After", retryAfter)
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		client := wire.NewClient(wire.Options{Patience: 1500 * time.Millisecond})
		for range 10 {
			g.Expect(wire.Do(t.Context(), client, wire.Request{URL: address})).Error().To(MatchError(wire.ErrThrottled))
		}
		g.Expect(requests.Load()).To(BeNumerically("<=", most), retryAfter)
		g.Expect(wire.Do(t.Context(), client, wire.Request{URL: address + "/free"})).To(HaveField("Status", 200))
	}
}

func TestALogKeepsLittleButLearnsEverySecret(t *testing.T) {
	g, log := NewWithT(t), &wire.Log{}
	ctx := wire.WithLog(t.Context(), log)
	wire.Record(ctx, wire.Exchange{Method: "POST", RequestBody: "password=dropped-early"})
	for range 300 {
		wire.Record(ctx, wire.Exchange{Method: "GET"})
	}
	wire.Record(ctx, wire.Exchange{Method: wire.Stdio, RequestBody: "x"}).Receive([]byte(strings.Repeat("y ", 1<<20)))
	wire.Record(ctx, wire.Exchange{Method: wire.Stdio})
	exchanges := log.Take()
	g.Expect(exchanges).To(HaveLen(199))
	g.Expect(exchanges[198].ResponseBody).To(HaveLen(64 << 10))
	g.Expect(log.Secrets.Redact("dropped-early")).To(Equal("[password-1]"))
	g.Expect(log.Take()).To(BeEmpty())
}

func TestAnExcerptIsOnePrintableLineOfWholeWords(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\n\tb":                      "a b",
		"\x1b[2Jred\x07\u009b\xff":      "[2Jred \uFFFD",
		"token 0123456789abcdef0123456": "token …",
		"a\u202eb\u2066c\u200fd\u0085e": "a b c d e",
		`{"a":"0123456789abcdef01234"}`: `{"a":"…`,
	} {
		if got := wire.Excerpt(text, 20); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
