package identity

import (
	"context"
	"net/http"
	"strings"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/store"
)

// ErrUnauthorized answers alike for a token that is unknown, expired, revoked or suspended.
var ErrUnauthorized = command.Refuse(http.StatusUnauthorized, "unauthorized", "invalid token")

// Bearer is the holder of a token.
type Bearer struct {
	Caller command.Caller
	// Limit is set on a sign-in that has a step left to do: the 403 that names the step.
	Limit *command.Error
	// Session is nil unless the MCP session asked about is this credential's. It may have idled out.
	Session *MCPSession
}

// MCPSession is a row of mcp_sessions.
type MCPSession struct {
	Hash, Revision string
	LastUsedAt     time.Time
}

const (
	callerColumns  = `a.id, a.name, a.group_names, c.kind, c.id, c.label, (SELECT version FROM catalogue)`
	liveCredential = `c.revoked_at IS NULL AND (c.expires_at IS NULL OR c.expires_at > $2)`

	bearerQuery = `SELECT ` + callerColumns + `, COALESCE(t.scopes, c.scopes),
			COALESCE(c.last_used_at, 0), a.must_change_password, a.mfa_enabled, m.revision, m.last_used_at
		FROM tokens t
		JOIN credentials c ON c.id = t.credential_id
		JOIN accounts a ON a.id = c.account_id
		LEFT JOIN mcp_sessions m ON m.hash = $3 AND m.credential_id = c.id
		WHERE t.hash = $1 AND (t.expires_at IS NULL OR t.expires_at > $2) AND NOT a.disabled AND ` + liveCredential

	callerQuery = `SELECT ` + callerColumns + `, c.scopes
		FROM credentials c JOIN accounts a ON a.id = c.account_id
		WHERE c.id = $1 AND NOT a.disabled AND ` + liveCredential
)

// scanCaller reads callerColumns and the scopes, and any further columns into more.
func scanCaller(row store.Scanner, more ...any) (command.Caller, error) {
	var c command.Caller
	var groups, scopes string
	err := row.Scan(append([]any{&c.AccountID, &c.User, &groups, &c.Kind, &c.CredentialID, &c.Label, &c.CatalogueVersion, &scopes}, more...)...)
	if store.IsMissing(err) {
		err = ErrUnauthorized
	}
	c.Groups, c.Scopes = strings.Fields(groups), strings.Fields(scopes)
	return c, err
}

// Authenticate reads a token's credential, its owner, the catalogue's version and, unless
// mcpSessionID is empty, that session, in one query. Each door checks the caller's Kind.
func (s *Service) Authenticate(ctx context.Context, token, mcpSessionID string) (Bearer, error) {
	now := s.Now().UnixMilli()
	sessionHash := ""
	if mcpSessionID != "" {
		sessionHash = secret.Hash(mcpSessionID)
	}
	var (
		lastUsed    int64
		owner       Account
		revision    *string
		sessionUsed *int64
	)
	caller, err := scanCaller(s.DB.QueryRow(s.DB.Brief(ctx), bearerQuery, secret.Hash(canonical(token)), now, sessionHash),
		&lastUsed, &owner.MustChangePassword, &owner.MFAEnabled, &revision, &sessionUsed)
	if err != nil {
		return Bearer{}, err
	}
	bearer := Bearer{Caller: caller}
	if !caller.IsAgent() {
		owner.Groups = caller.Groups
		owner.MustEnrol = s.mustEnrol(owner)
		bearer.Limit = owner.Limit()
	}
	if revision != nil {
		bearer.Session = &MCPSession{Hash: sessionHash, Revision: *revision, LastUsedAt: timeOf(sessionUsed)}
	}
	if now-lastUsed >= touchEvery.Milliseconds() {
		s.touch(ctx, caller.CredentialID, now)
	}
	return bearer, nil
}

// CallerOf returns a credential's caller as it is now, or ErrUnauthorized.
func (s *Service) CallerOf(ctx context.Context, credentialID string) (command.Caller, error) {
	return scanCaller(s.DB.QueryRow(ctx, callerQuery, credentialID, s.Now().UnixMilli()))
}
