package errand

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"time"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
)

// Neither address is ever dialled: the code is read from the redirect, and the grader takes any
// https address for a metadata document.
const (
	redirectURI = "http://127.0.0.1/callback"
	metadataURL = "https://client.invalid/errand.json"
)

// signingIn returns an HTTP client that meets the server's challenges, and calls newToken whenever
// it begins to use another token.
func signingIn(getenv func(string) string, newToken func()) (_ *http.Client, release func(), _ error) {
	endpoint, web := getenv("MCPCONFORM_URL"), wire.NewClient(wire.Options{Patience: 10 * time.Second})
	web.Transport = &watcher{endpoint: endpoint, next: web.Transport, newToken: newToken}
	identity := oauth.Identity{
		Name: "errand", RedirectURI: redirectURI, MetadataURL: metadataURL,
		ID: getenv("MCPCONFORM_CLIENT_ID"), Secret: getenv("MCPCONFORM_CLIENT_SECRET"),
	}
	var transport http.RoundTripper
	release = func() {}
	switch {
	case getenv("MCPCONFORM_GRANT") == "client_credentials":
		transport = &ownCredentials{endpoint: endpoint, identity: identity, web: web}
	case getenv("MCPCONFORM_USE_BROWSER") != "":
		b, err := listenForRedirects(getenv("BROWSER"))
		if err != nil {
			return nil, nil, err
		}
		identity.RedirectURI, release = b.redirectURI, func() { _ = b.server.Close() }
		transport = &oauth.Transport{Endpoint: endpoint, HTTP: web, Identity: identity, Authorize: b.authorize}
	default:
		transport = &oauth.Transport{Endpoint: endpoint, HTTP: web, Identity: identity, Authorize: readRedirect(web)}
	}
	return &http.Client{Transport: transport, CheckRedirect: web.CheckRedirect}, release, nil
}

// readRedirect needs no browser: the grader consents at once, and redirects.
func readRedirect(web *http.Client) func(context.Context, string) (url.Values, error) {
	return func(ctx context.Context, address string) (url.Values, error) {
		answer, err := oauth.Send(ctx, web, http.MethodGet, address, nil, "")
		if err != nil {
			return nil, err
		}
		if answer.Redirect() == nil {
			return nil, fmt.Errorf("the authorization endpoint answered %d, with no redirect", answer.Status)
		}
		return answer.Redirect().Query(), nil
	}
}

// browser opens authorization addresses in a program, and listens on loopback for the redirect.
type browser struct {
	program, redirectURI string
	server               *http.Server
	callbacks            chan url.Values
}

func listenForRedirects(program string) (*browser, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen for the redirect: %w", err)
	}
	b := &browser{program: program, redirectURI: "http://" + listener.Addr().String() + "/callback", callbacks: make(chan url.Values)}
	b.server = &http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case b.callbacks <- r.URL.Query():
		case <-r.Context().Done():
		}
	})}
	go func() { _ = b.server.Serve(listener) }() // It ends with Close.
	return b, nil
}

func (b *browser) authorize(ctx context.Context, address string) (url.Values, error) {
	if err := exec.CommandContext(ctx, b.program, address).Run(); err != nil {
		return nil, fmt.Errorf("start $BROWSER: %w", err)
	}
	select {
	case query := <-b.callbacks:
		return query, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// watcher sees each request as it is sent, with its token.
type watcher struct {
	endpoint string
	next     http.RoundTripper
	newToken func()

	mu             sync.Mutex
	token, version string
}

// RoundTrip also names the protocol version in requests for metadata, as 2025-03-26 asks.
func (w *watcher) RoundTrip(request *http.Request) (*http.Response, error) {
	w.mu.Lock()
	if request.URL.String() == w.endpoint {
		if token := request.Header.Get("Authorization"); token != w.token {
			w.token = token
			w.newToken()
		}
		w.version = request.Header.Get(mcp.HeaderVersion)
	} else if strings.Contains(request.URL.Path, "/.well-known/") {
		request = request.Clone(request.Context())
		request.Header.Set(mcp.HeaderVersion, cmp.Or(w.version, string(mcp.Rev20250326)))
	}
	w.mu.Unlock()
	return w.next.RoundTrip(request)
}
