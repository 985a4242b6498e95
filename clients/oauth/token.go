package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrNoRevocation means that the server offers no way to end a grant.
var ErrNoRevocation = errors.New("the authorization server has no revocation_endpoint")

// Tokens is a successful answer of the token endpoint (RFC 6749 §5.1).
type Tokens struct {
	Access  string `json:"access_token"`
	Type    string `json:"token_type"`
	Refresh string `json:"refresh_token"`
	Scope   string `json:"scope"`
	// ExpiresIn stays raw because some servers quote the number.
	ExpiresIn jsontext.Value `json:"expires_in"`
}

// Lifetime is how long the access token lasts, or 0 if the server did not say.
func (t Tokens) Lifetime() time.Duration {
	seconds, _ := strconv.ParseFloat(strings.Trim(string(t.ExpiresIn), `"`), 64)
	return time.Duration(seconds * float64(time.Second))
}

// Tokens reads the answer as tokens, or returns its refusal.
func (r *Response) Tokens() (Tokens, error) {
	var tokens Tokens
	if r.Status/100 != 2 {
		return tokens, r.Refusal()
	}
	if err := r.Decode(&tokens); err != nil {
		return tokens, fmt.Errorf("%d with an unreadable %s body", r.Status, r.MediaType())
	}
	if tokens.Access == "" {
		return tokens, r.Refusal()
	}
	return tokens, nil
}

// Renewal is the token request that spends a refresh token.
func (c *Client) Renewal(refreshToken string) url.Values {
	return url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}, "resource": {c.Resource}}
}

// Token posts a form to the token endpoint and returns whatever it answers.
func (c *Client) Token(ctx context.Context, form url.Values) (*Response, error) {
	return c.Post(ctx, c.Server.TokenEndpoint, form)
}

// Revoke posts a token to the revocation endpoint (RFC 7009 §2.1) and returns whatever it
// answers. The hint is access_token or refresh_token.
func (c *Client) Revoke(ctx context.Context, token, hint string) (*Response, error) {
	if c.Server.RevocationEndpoint == "" {
		return nil, ErrNoRevocation
	}
	form := url.Values{"token": {token}, "token_type_hint": {hint}}
	return c.postWith(ctx, c.revocationMethod(), c.Server.RevocationEndpoint, form)
}
