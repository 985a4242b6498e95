package server_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/server"
	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/store/storetest"
)

const listParties = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"party__list"}}`

func configFor(url string) server.Config {
	config := server.DefaultConfig()
	config.DatabaseURL, config.SecretKey = url, strings.Repeat("5e", 32)
	return config
}

// reader is an agent whose session has the mask of one party. Its last use and its rate window
// are long past, so its next read has all of them to write.
type reader struct {
	*server.Server
	token, session string
	now            time.Time
}

const readerRate = 10

func openReader(t *testing.T, url string) *reader {
	t.Helper()
	r, config := &reader{now: time.Now()}, configFor(url)
	config.Clock, config.MCPRatePerMinute = func() time.Time { return r.now }, readerRate
	// A read that waited for the writer would run out of time first.
	config.RequestTimeout = 8 * time.Second
	r.Server, r.token = openWithAgent(t, config, "base.user")
	r.session = send(t, r, http.MethodPost, "/mcp", r.token, initializeBatching).Header().Get("Mcp-Session-Id")
	NewWithT(t).Expect(r.create(t)).To(HaveHTTPStatus(http.StatusOK))
	r.expectReads(t, 1)
	r.now = r.now.Add(time.Hour)
	return r
}

func (r *reader) create(t *testing.T) *httptest.ResponseRecorder {
	t.Helper()
	return send(t, r, http.MethodPost, "/api/party/create", r.token, `{"name":"Acme"}`)
}

func (r *reader) read(t *testing.T) *httptest.ResponseRecorder {
	t.Helper()
	return send(t, r, http.MethodPost, "/mcp", r.token, listParties, "Mcp-Session-Id", r.session)
}

func (r *reader) expectReads(t *testing.T, count int) {
	t.Helper()
	for range count {
		NewWithT(t).Expect(r.read(t)).To(HaveHTTPBody(ContainSubstring(`"name":"NAME_2"`)))
	}
}

func TestReadsDoNotWaitForAnotherWriter(t *testing.T) {
	g, url := NewWithT(t), storetest.SQLiteURL(t)
	r, importer := openReader(t, url), storetest.Open(t, url)
	g.Expect(importer.Write(t.Context(), func(context.Context) error {
		g.Expect(send(t, r, http.MethodPost, "/api/party/list", r.token, "")).To(HaveHTTPStatus(http.StatusOK))
		r.expectReads(t, readerRate/2)
		return nil
	})).To(Succeed())

	// What could not be written still counts, and is written later.
	r.expectReads(t, readerRate/2)
	g.Expect(r.read(t)).To(HaveHTTPStatus(http.StatusTooManyRequests))
	g.Expect(r.Sweep(t.Context())).To(Succeed())
	var used, requests int64
	g.Expect(importer.QueryRow(t.Context(), "SELECT last_used_at, used FROM credentials, rate_windows").Scan(&used, &requests)).To(Succeed())
	g.Expect([]int64{used, requests}).To(Equal([]int64{r.now.UnixMilli(), readerRate}))
}

func TestOpeningASessionWaitsForAnotherWriterAndThenSucceeds(t *testing.T) {
	g, url := NewWithT(t), storetest.SQLiteURL(t)
	r, opened := openReader(t, url), make(chan int, 1)
	g.Expect(storetest.Open(t, url).Write(t.Context(), func(context.Context) error {
		go func() { opened <- send(t, r, http.MethodPost, "/mcp", r.token, initializeBatching).Code }()
		g.Consistently(opened, 100*time.Millisecond).ShouldNot(Receive())
		return nil
	})).To(Succeed())
	g.Expect(<-opened).To(Equal(http.StatusOK))
}

func TestAReadOnlyDatabaseServesReadsAndPutsOffWrites(t *testing.T) {
	g, url := NewWithT(t), storetest.PostgresURL(t)
	first := openReader(t, url)
	storetest.SetDefault(t, url, "default_transaction_read_only", "on")
	config := configFor(url)
	config.Clock, config.MCPRatePerMinute = func() time.Time { return first.now }, readerRate
	r := &reader{Server: open(t, config), token: first.token, session: first.session}

	r.expectReads(t, readerRate)
	g.Expect(r.read(t)).To(HaveHTTPStatus(http.StatusTooManyRequests))
	g.Expect(r.create(t)).To(And(HaveHTTPStatus(http.StatusServiceUnavailable), HaveHTTPBody(ContainSubstring("read-only"))))

	storetest.SetDefault(t, url, "default_transaction_read_only", "off")
	g.Expect(r.create(t)).To(HaveHTTPStatus(http.StatusOK))
}

// stalledClient reads nothing of its answer until it is told to.
type stalledClient struct {
	*httptest.ResponseRecorder
	answered chan<- int
	reads    context.Context //nolint:containedctx // Write takes none.
}

func (c stalledClient) Write(body []byte) (int, error) {
	c.answered <- c.Code
	<-c.reads.Done()
	return len(body), nil
}

func TestUnreadAnswersTakeOnlyTheirTokensShareOfMemory(t *testing.T) {
	g, url := NewWithT(t), storetest.SQLiteURL(t)
	srv, greedy := openWithAgent(t, configFor(url), "crm.user")
	other, err := srv.AgentToken(t.Context(), "owner", []string{"crm.user"}, "other")
	g.Expect(err).NotTo(HaveOccurred())
	fillLeads(t, storetest.Open(t, url), 15, 1<<20)
	list := func(token, input string) *httptest.ResponseRecorder {
		return send(t, srv, http.MethodPost, "/api/lead/list", token, input)
	}

	reads, read := context.WithCancel(t.Context())
	answered, done := make(chan int), make(chan struct{})
	go func() {
		defer close(done)
		send(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			srv.ServeHTTP(stalledClient{httptest.NewRecorder(), answered, reads}, r)
		}), http.MethodPost, "/api/lead/list", greedy, "")
	}()
	g.Expect(<-answered).To(Equal(http.StatusOK))

	refused := And(HaveHTTPStatus(http.StatusServiceUnavailable), HaveHTTPHeaderWithValue("Retry-After", "1"), HaveHTTPBody(ContainSubstring("lower limit")))
	g.Expect(list(greedy, `{"limit":2}`)).To(refused)
	g.Expect(send(t, srv, http.MethodPost, "/api/lead/get", greedy, `{"id":"1"}`)).To(refused)
	g.Expect(send(t, srv, http.MethodPost, "/api/lead/create", greedy, `{"title":"Small"}`)).To(HaveHTTPStatus(http.StatusOK))
	g.Expect(list(other, `{"limit":5}`).Code).To(Equal(http.StatusOK))
	g.Expect(list(other, "")).To(refused)

	read()
	<-done
	g.Expect(list(greedy, "").Code).To(Equal(http.StatusOK))
}

// fillLeads stores leads with the ids 1, 2, … in SQLite.
func fillLeads(t *testing.T, db *store.DB, count, titleSize int) {
	t.Helper()
	NewWithT(t).Expect(db.Exec(t.Context(), `
		WITH RECURSIVE serials (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM serials WHERE n < $1)
		INSERT INTO records (model, id, revision, data, folded) SELECT 'lead', n, 1, $2, '{}' FROM serials`,
		count, `{"title":"`+strings.Repeat("x", titleSize)+`"}`)).To(BeEquivalentTo(count))
}
