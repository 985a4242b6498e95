package login

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"example.com/mcpconform/clients/oauth"
)

// patience is how long a person may take to sign in.
const patience = 5 * time.Minute

// Manual opens the person's own browser, once. Later visits only follow redirects, so that a run
// never asks a person to approve a request that is wrong on purpose.
type Manual struct {
	// Prompt gets the address, for a person whose browser does not open.
	Prompt io.Writer

	opened bool
	later  Redirects
}

// Visit implements Agent.
func (m *Manual) Visit(ctx context.Context, trip Trip) (*Visit, error) {
	if m.opened {
		return m.later.Visit(ctx, trip)
	}
	m.opened = true
	arrivals, stop, err := listen(ctx, trip.Ends[0])
	if err != nil {
		return nil, err
	}
	defer stop()

	_, _ = fmt.Fprintf(m.Prompt, "\nSign in at this address:\n\n  %s\n\n", trip.URL)
	if err := openBrowser(trip.URL); err != nil {
		_, _ = fmt.Fprintf(m.Prompt, "Open it yourself: %v\n", err)
	}
	select {
	case callback := <-arrivals:
		return &Visit{Callback: callback}, nil
	case <-time.After(patience):
		return &Visit{Stuck: fmt.Sprintf("the browser did not come back within %v", patience)}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// listen serves a loopback redirect URI and reports the first authorization response to reach it.
func listen(ctx context.Context, redirectURI string) (arrivals <-chan *url.URL, stop func(), err error) {
	home, err := url.Parse(redirectURI)
	if err != nil || home.Scheme != "http" || home.Port() == "" || !oauth.IsLoopback(redirectURI) {
		return nil, nil, fmt.Errorf("--login manual needs a --redirect-uri like %s, not %s", DefaultRedirectURI, redirectURI)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", home.Host)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; the redirect URI needs a free port", err)
	}
	arrived := make(chan *url.URL, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if !query.Has("code") && !query.Has("error") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, "mcpconform has the server's answer. You can close this tab.\n")
		select {
		case arrived <- home.ResolveReference(&url.URL{RawQuery: r.URL.RawQuery}):
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }()
	return arrived, func() {
		// Browsers hold spare connections open, which Shutdown alone would wait for.
		grace, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(grace)
		_ = server.Close()
	}, nil
}

// openBrowser passes the address as one argument, without a shell, to $BROWSER or the system's opener.
func openBrowser(address string) error {
	opener := strings.Fields(os.Getenv("BROWSER"))
	if len(opener) == 0 {
		switch runtime.GOOS {
		case "darwin":
			opener = []string{"open"}
		case "windows":
			opener = []string{"rundll32", "url.dll,FileProtocolHandler"}
		default:
			opener = []string{"xdg-open"}
		}
	}
	//nolint:gosec,noctx // The person chose the opener, and their browser outlives the run.
	command := exec.Command(opener[0], append(opener[1:], address)...)
	if err := command.Start(); err != nil {
		return err
	}
	go func() { _ = command.Wait() }()
	return nil
}
