package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrNoRefreshToken means that only a new authorization can replace the access token.
var ErrNoRefreshToken = errors.New("the grant has no refresh token")

// Grant holds the current tokens of one authorization. It is safe for concurrent use.
type Grant struct {
	Client *Client

	mu     sync.Mutex
	tokens Tokens
	due    time.Time
}

// NewGrant takes over tokens that were just issued.
func (c *Client) NewGrant(tokens Tokens) *Grant {
	grant := &Grant{Client: c}
	grant.keep(tokens)
	return grant
}

func (g *Grant) keep(tokens Tokens) {
	tokens.Refresh = cmp.Or(tokens.Refresh, g.tokens.Refresh)
	tokens.Scope = cmp.Or(tokens.Scope, g.tokens.Scope)
	g.tokens, g.due = tokens, time.Time{}
	if lifetime := tokens.Lifetime(); lifetime > 0 {
		// Servers round the moment of expiry down to a second.
		margin := min(max(lifetime/10, 2*time.Second), 30*time.Second, lifetime/2)
		g.due = time.Now().Add(lifetime - margin)
	}
}

// Due reports whether the access token has expired, or is about to.
func (g *Grant) Due() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.isDue()
}

func (g *Grant) isDue() bool { return !g.due.IsZero() && time.Now().After(g.due) }

// Tokens returns the current tokens.
func (g *Grant) Tokens() Tokens {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.tokens
}

// AccessToken returns the access token, renewed if it is about to expire.
func (g *Grant) AccessToken(ctx context.Context) (string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.tokens.Refresh != "" && g.isDue() {
		return g.refresh(ctx)
	}
	return g.tokens.Access, nil
}

// Renew replaces an access token that the resource rejected. Of callers who saw the same token
// rejected, only the first refreshes: a second use of a refresh token may end the grant.
func (g *Grant) Renew(ctx context.Context, rejected string) (string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.tokens.Access != rejected {
		return g.tokens.Access, nil
	}
	return g.refresh(ctx)
}

func (g *Grant) refresh(ctx context.Context) (string, error) {
	if g.tokens.Refresh == "" {
		return "", ErrNoRefreshToken
	}
	answer, err := g.Client.Token(ctx, g.Client.Renewal(g.tokens.Refresh))
	if err != nil {
		return "", fmt.Errorf("refresh: %w", err)
	}
	tokens, err := answer.Tokens()
	if err != nil {
		if answer.Refusal().Code == "invalid_grant" {
			g.tokens.Refresh = ""
		}
		return "", fmt.Errorf("refresh: %w", err)
	}
	g.keep(tokens)
	return tokens.Access, nil
}

// Revoke ends the grant. It revokes both tokens, since neither has to take the other with it.
func (g *Grant) Revoke(ctx context.Context) error {
	tokens := g.Tokens()
	return errors.Join(g.revoke(ctx, tokens.Refresh, "refresh_token"), g.revoke(ctx, tokens.Access, "access_token"))
}

func (g *Grant) revoke(ctx context.Context, token, hint string) error {
	if token == "" {
		return nil
	}
	answer, err := g.Client.Revoke(ctx, token, hint)
	if err != nil {
		return err
	}
	if answer.Status/100 != 2 && answer.Refusal().Code != "unsupported_token_type" {
		return fmt.Errorf("revoke the %s: %w", hint, answer.Refusal())
	}
	return nil
}
