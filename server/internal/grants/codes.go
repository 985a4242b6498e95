package grants

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/store"
)

// RFC 7636 §4.1.
var verifierSyntax = regexp.MustCompile(`^[A-Za-z0-9._~-]{43,128}$`)

// Exchange is a request to turn a code into tokens.
type Exchange struct {
	Code, ClientID, RedirectURI, Verifier string
	// Objection is a refusal that the door has found already. It spends the code too.
	Objection *command.Error
}

type code struct {
	clientID, challenge, accountID, scopes string
	callback                               Callback
	days                                   int
	expiresAt                              int64
	spent                                  bool
	// grantID is set once the code has been redeemed.
	grantID string
}

// Redeem exchanges a code for the first tokens of a new grant. Any attempt spends the code.
func (s *Service) Redeem(ctx context.Context, exchange Exchange) (tokens Tokens, err error) {
	if exchange.Code == "" {
		return Tokens{}, missing("code")
	}
	hash := secret.Hash(exchange.Code)
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		found, err := s.spendCode(ctx, hash)
		if err != nil {
			return err
		}
		client, err := s.admitCode(ctx, found, exchange)
		if command.IsCallersFault(err) {
			return store.Keep(err)
		}
		if err != nil {
			return err
		}
		tokens, err = s.createGrant(ctx, client, hash, found)
		return err
	})
	return tokens, err
}

// StaysUnused waits for a code to be redeemed, and reports whether it still can be after wait.
func (s *Service) StaysUnused(ctx context.Context, code string, wait time.Duration) (unused bool, err error) {
	const polls = 20
	for range polls {
		time.Sleep(wait / polls)
		err = s.DB.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM oauth_codes WHERE hash = $1 AND NOT spent AND expires_at > $2)",
			secret.Hash(code), s.Now().UnixMilli()).Scan(&unused)
		if err != nil || !unused {
			break
		}
	}
	return unused, err
}

// spendCode returns the code as it was before, or nil if there is none.
func (s *Service) spendCode(ctx context.Context, hash string) (*code, error) {
	if err := s.DB.Lock(ctx, "oauth code "+hash); err != nil {
		return nil, err
	}
	var c code
	err := s.DB.QueryRow(ctx, `
		SELECT c.client_id, c.redirect_uri, c.redirect_named, c.challenge, c.account_id, c.scopes, c.days,
			c.expires_at, c.spent, COALESCE(c.grant_id, '')
		FROM oauth_codes c WHERE c.hash = $1`, hash).
		Scan(&c.clientID, &c.callback.URI, &c.callback.named, &c.challenge, &c.accountID, &c.scopes, &c.days,
			&c.expiresAt, &c.spent, &c.grantID)
	if store.IsMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	_, err = s.DB.Exec(ctx, "UPDATE oauth_codes SET spent = TRUE WHERE hash = $1", hash)
	return &c, err
}

func (s *Service) admitCode(ctx context.Context, c *code, exchange Exchange) (Client, error) {
	client, err := s.tokenClient(ctx, exchange.ClientID)
	switch {
	case err != nil:
	case exchange.Objection != nil:
		err = exchange.Objection
	case exchange.Verifier == "":
		err = missing("code_verifier")
	case c == nil || c.clientID != client.ID:
		err = invalidGrant("the code is unknown, has expired or belongs to another client")
	case !verifies(exchange.Verifier, c.challenge):
		err = invalidGrant("code_verifier must be the 43 to 128 characters that code_challenge was made from")
	case c.spent:
		err = s.refuseReplay(ctx, c)
	case c.expiresAt <= s.Now().UnixMilli():
		err = invalidGrant("the code has expired: it lasts 60 seconds")
	case c.callback.named && exchange.RedirectURI == "":
		err = missing("redirect_uri")
	case exchange.RedirectURI != "" && exchange.RedirectURI != c.callback.URI:
		err = invalidGrant("redirect_uri differs from the one in the authorization request")
	default:
		if _, err = s.Identity.LockEnabled(ctx, c.accountID); errors.Is(err, identity.ErrUnauthorized) {
			err = errOwnerDisabled
		}
	}
	return client, err
}

func verifies(verifier, challenge string) bool {
	sum := sha256.Sum256([]byte(verifier))
	return verifierSyntax.MatchString(verifier) && base64.RawURLEncoding.EncodeToString(sum[:]) == challenge
}

// refuseReplay is reached only with the right client and verifier: somebody who has merely
// seen the code must not be able to end the grant (OAuth 2.1 §7.5.3).
func (s *Service) refuseReplay(ctx context.Context, c *code) error {
	g, err := s.lockGrant(ctx, c.grantID)
	if err != nil {
		return err
	}
	if g == nil {
		return invalidGrant("the code has been used")
	}
	if err := s.end(ctx, g, "oauth_code_reuse", g.agent(), "its code was redeemed twice"); err != nil {
		return err
	}
	return invalidGrant("the code has been used; the tokens issued for it are now revoked")
}

func (s *Service) createGrant(ctx context.Context, client Client, codeHash string, c *code) (Tokens, error) {
	credential, err := s.Identity.CreateCredential(ctx, identity.Credential{
		AccountID: c.accountID, Kind: command.Grant, Label: client.Name, Scopes: strings.Fields(c.scopes),
		ExpiresAt: s.Now().Add(time.Duration(c.days) * day),
	})
	if err != nil {
		return Tokens{}, err
	}
	g := &grant{App: App{Credential: credential, ClientID: client.ID}}
	if _, err := s.DB.Exec(ctx, "INSERT INTO oauth_grants (id, client_id, redirect_host) VALUES ($1, $2, $3)", g.ID, client.ID, c.callback.Host()); err != nil {
		return Tokens{}, err
	}
	if _, err := s.DB.Exec(ctx, "UPDATE oauth_codes SET grant_id = $2 WHERE hash = $1", codeHash, g.ID); err != nil {
		return Tokens{}, err
	}
	return s.issueTokens(ctx, g, g.Scopes)
}
