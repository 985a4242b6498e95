package tests

import (
	"net/http"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/sandbox"
)

// queueing signs in as a client with a single connection, on which parallel calls wait their turn.
func (f *fixture) queueing() *mcp.Client {
	one := &http.Transport{MaxConnsPerHost: 1}
	f.t.Cleanup(one.CloseIdleConnections)
	transport := &oauth.Transport{
		Endpoint: f.URL, HTTP: &http.Client{Transport: one}, Authorize: f.Authorize,
		Identity: oauth.Identity{Name: "Test", RedirectURI: "http://127.0.0.1/callback"},
	}
	return must(mcp.Connect(f.t.Context(), mcp.Config{URL: f.URL, HTTP: &http.Client{Transport: transport}, Revision: mcp.Rev20251125}))
}

func TestParallelCallsInAQueueAreNoFinding(t *testing.T) {
	for id, trouble := range map[string]func(*fixture){
		"client.session.reinitialize": func(f *fixture) { f.DropSessions() },
		"client.token.expired":        func(f *fixture) { try(f.ExpireTokens(f.t.Context())) },
		"client.http.retry-after":     func(f *fixture) { try(f.SetQuirks("throttled")) },
	} {
		t.Run(id, func(t *testing.T) {
			f := start(t, sandbox.Options{})
			client := f.queueing()
			trouble(f)
			var calls sync.WaitGroup
			for range 12 {
				calls.Go(func() { f.list(client, nil) })
			}
			calls.Wait()
			time.Sleep(longPause)
			f.Expect(f.Verdicts()).To(HaveEach(HaveField("Status", report.Pass)))
			f.Expect(f.Results()).To(ContainElement(And(HaveField("ID", id), HaveField("Exchanges", Not(BeEmpty())))))
		})
	}
}
