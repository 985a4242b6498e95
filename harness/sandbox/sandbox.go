// Package sandbox is an MCP server with OAuth to point any client at. It records the conversation,
// grades the client as it goes, and can be made awkward at any moment. `mcpconform sandbox` runs
// one; a Go test starts its own.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/obop"
	"example.com/mcpconform/harness/internal/proxy"
)

// groups are those of the sandbox's one person.
var groups = []string{"base.user", "crm.user", "invoicing.user", "invoicing.manager", "flashcards.user"}

// lullTime is a little more than the judges wait for a request that is due.
const lullTime = 1200 * time.Millisecond

// Options says how a sandbox starts. The zero value suits most clients.
type Options struct {
	// Port is the loopback port to listen on. 0 picks a free one.
	Port uint16
	// AutoConsent answers an authorization request with its code at once, showing no page.
	AutoConsent bool
	// Revisions restricts the MCP revisions that are served.
	Revisions []string
	// Origins are the web pages that may call the server, for a client that runs in a browser.
	Origins []string
	// RedirectURIs are accepted although they are neither https nor loopback.
	RedirectURIs []string
}

// Sandbox is a running server with sample records. Its methods are safe for concurrent use.
type Sandbox struct {
	// URL is the MCP endpoint.
	URL string
	// User and Password sign in on the consent page and in the back office.
	User, Password string
	// PageURL is the live page. Whoever knows it can read the page and press its buttons.
	PageURL string

	server *obop.Demo
	// origin is the server's address, and stopListening closes it.
	origin        string
	stopListening func() error
	http          *http.Client
	recorder      clientcheck.Recorder
	proxy         proxy.Proxy
	secrets       secretBook
	findings      findings
	decisions     decisions
	// changes counts all that could alter the page.
	changes atomic.Int64
	// lull counts one more after the latest request, since a request that does not come can be a finding.
	lull *time.Timer
	// ready holds back the requests that reach a known port while the sandbox starts.
	ready    chan struct{}
	stop     context.CancelFunc
	sweeping sync.WaitGroup
	close    func() error

	mu    sync.Mutex
	state state
}

// Start runs a sandbox until Close.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	server, err := obop.StartDemo(ctx, groups, func(config *obop.Config) {
		config.MCPRevisions, config.AllowedOrigins, config.ExtraRedirectURIs = options.Revisions, options.Origins, options.RedirectURIs
	})
	if err != nil {
		return nil, err
	}
	s := &Sandbox{
		User: server.Person.Name, Password: server.Person.Password,
		server: server, http: wire.NewClient(wire.Options{}), ready: make(chan struct{}),
	}
	s.recorder.Skip, s.lull = notTheClients, time.AfterFunc(lullTime, func() { s.changes.Add(1) })
	s.lull.Stop()
	s.close = sync.OnceValue(s.shutDown)
	s.setQuirks(nil)
	if err := s.listen(ctx, options); err != nil {
		return nil, errors.Join(err, server.Close())
	}
	close(s.ready)
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.sweeping.Go(func() { s.sweep(ctx) })
	return s, nil
}

func (s *Sandbox) listen(ctx context.Context, options Options) (err error) {
	if s.state.token, err = s.server.AgentToken(ctx, s.User, groups, ""); err != nil {
		return err
	}
	var server http.Handler = s.server
	if options.AutoConsent {
		server = obop.Consent(server, func() obop.Person { return s.server.Person })
	}
	pagePath, page := s.newPage()
	handler := s.route(page, s.recorder.Front(s.refuseStale(s.proxy.Front(server))))
	s.origin, s.stopListening, err = obop.Listen(ctx, options.Port, handler, slog.DiscardHandler)
	s.URL, s.PageURL = s.origin+proxy.MCPPath, s.origin+pagePath
	return err
}

func (s *Sandbox) route(page, server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-s.ready:
		case <-r.Context().Done():
			return
		}
		if strings.HasPrefix(r.URL.Path, pagePrefix) {
			page.ServeHTTP(w, r)
			return
		}
		server.ServeHTTP(w, r)
		if r.URL.Path != listPlansPath && r.URL.Path != getPlanPath {
			s.changes.Add(1)
			s.lull.Reset(lullTime)
		}
	})
}

// notTheClients picks the back office, the REST API and what pages load.
func notTheClients(r *http.Request) bool {
	section, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	return slices.Contains([]string{"office", "api", "assets", "favicon.ico"}, section)
}

// sweep deletes what has expired, as `obop serve` does.
func (s *Sandbox) sweep(ctx context.Context) {
	for {
		select {
		case <-time.After(time.Minute):
			_ = s.server.Sweep(ctx) // the next one makes up for it
		case <-ctx.Done():
			return
		}
	}
}

// Close stops the server and removes its database. The conversation and the verdicts stay readable.
func (s *Sandbox) Close() error { return s.close() }

func (s *Sandbox) shutDown() error {
	s.stop()
	s.sweeping.Wait()
	s.lull.Stop()
	return errors.Join(s.stopListening(), s.server.Close())
}

// Authorize plays the person whom a client sends to address: it signs in, allows every group, and
// returns the query that the browser would bring to the redirect URI.
func (s *Sandbox) Authorize(ctx context.Context, address string) (url.Values, error) {
	if oauth.Origin(address) != s.origin {
		return nil, fmt.Errorf("the authorization address is not at %s", s.origin)
	}
	last, err := s.server.Person.Allow(ctx, s.http.Transport, address)
	if err != nil {
		return nil, err
	}
	callback, err := url.Parse(last.Header.Get("Location"))
	if err != nil || callback.RawQuery == "" {
		return nil, fmt.Errorf("signing in did not lead back to redirect_uri: it ended with status %d", last.Status)
	}
	return callback.Query(), nil
}
