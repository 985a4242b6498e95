package login

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"example.com/mcpconform/clients/oauth"
)

// ledger lists the tokens that may still be alive.
type ledger struct {
	mu      sync.Mutex
	entries []issue
}

type issue struct {
	client *oauth.Client
	tokens oauth.Tokens
	// refreshRevoked is set when the refresh token has been revoked, and struck from tokens.
	refreshRevoked bool
}

// add notes tokens, which replace the refresh token that was spent on them.
func (l *ledger) add(client *oauth.Client, tokens oauth.Tokens, spent string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.entries, func(known issue) bool { return known.tokens.Access == tokens.Access }) {
		return
	}
	for i, known := range l.entries {
		if tokens.Refresh != "" && known.tokens.Refresh == spent {
			l.entries[i].tokens.Refresh = ""
		}
	}
	l.entries = append(l.entries, issue{client: client, tokens: tokens})
}

// strike forgets a client's token.
func (l *ledger) strike(client *oauth.Client, token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, known := range l.entries {
		switch {
		case known.client.ID != client.ID:
		case known.tokens.Refresh == token:
			l.entries[i].tokens.Refresh, l.entries[i].refreshRevoked = "", true
		case known.tokens.Access == token:
			l.entries[i].tokens.Access = ""
		}
	}
}

// take empties the list. Refresh tokens come first: they last longest, and a rate limit may cut
// revocation short.
func (l *ledger) take() []issue {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := l.entries
	l.entries = nil
	slices.SortStableFunc(entries, func(a, b issue) int { return len(b.tokens.Refresh) - len(a.tokens.Refresh) })
	return entries
}

// Redeem posts any form to the token endpoint, and notes what it earns for Close to revoke.
func (s *Session) Redeem(ctx context.Context, client *oauth.Client, form url.Values) (*oauth.Response, error) {
	answer, err := client.Token(ctx, form)
	if err != nil {
		return nil, err
	}
	if tokens, err := answer.Tokens(); err == nil {
		s.issued.add(client, tokens, form.Get("refresh_token"))
	}
	return answer, nil
}

// Revoke asks to revoke a token. If that succeeds, Close does not ask again.
func (s *Session) Revoke(ctx context.Context, client *oauth.Client, token, hint string) (*oauth.Response, error) {
	answer, err := client.Revoke(ctx, token, hint)
	if err == nil && answer.Status/100 == 2 {
		s.issued.strike(client, token)
	}
	return answer, err
}

// Close revokes every token that the session was issued, and closes the agent's browser. Its
// error tells the person what is left for them to remove.
func (s *Session) Close(ctx context.Context) error {
	var left error
	together := s.accessEndsWithRefresh(ctx)
	for _, issued := range s.issued.take() {
		if together && (issued.tokens.Refresh != "" || issued.refreshRevoked) {
			issued.tokens.Access = ""
		}
		if err := issued.client.NewGrant(issued.tokens).Revoke(ctx); err != nil && left == nil {
			left = fmt.Errorf("tokens issued to %q may stay valid until they expire: %w", s.Identity.Name, err)
		}
	}
	if browser, ok := s.Agent.(io.Closer); ok {
		_ = browser.Close() // It fails only when Ctrl-C has ended the browser already.
	}
	return left
}

// accessEndsWithRefresh revokes the run's own refresh token, and reports whether that has ended its
// access token. If so, one request ends a grant, which keeps a run within common rate limits.
func (s *Session) accessEndsWithRefresh(ctx context.Context) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.grant == nil || s.grant.Tokens().Refresh == "" || s.grant.Due() {
		return false
	}
	own := s.grant.Tokens()
	if before, err := s.Knock(ctx, "", Bearer(own.Access)); err != nil || !before.Admitted() {
		return false
	}
	if _, err := s.Revoke(ctx, s.grant.Client, own.Refresh, "refresh_token"); err != nil {
		return false
	}
	after, err := s.Knock(ctx, "", Bearer(own.Access))
	return err == nil && after.Status == http.StatusUnauthorized
}
