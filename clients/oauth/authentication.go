package oauth

import (
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
)

// The ways of authenticating at the token endpoint (RFC 7591 §2).
const (
	AuthNone  = "none"
	AuthBasic = "client_secret_basic"
	AuthPost  = "client_secret_post"
)

// AuthMethods lists the ways in which a client may authenticate here, the preferred one first.
func (d *Discovery) AuthMethods(identity Identity) []string {
	switch {
	case identity.AuthMethod != "":
		return []string{identity.AuthMethod}
	case identity.Secret != "":
		return offered(d.Server.AuthMethods, AuthBasic, AuthPost)
	case identity.ID != "", len(d.Server.AuthMethods) == 0 && d.ServerURL == "":
		return []string{AuthNone}
	case len(d.Server.AuthMethods) == 0:
		// Metadata without a list means client_secret_basic (RFC 8414 §2).
		return []string{AuthBasic, AuthNone, AuthPost}
	}
	return offered(d.Server.AuthMethods, AuthNone, AuthBasic, AuthPost)
}

// offered keeps the methods that a server lists, or all if it lists none of them.
func offered(listed []string, methods ...string) []string {
	kept := slices.DeleteFunc(slices.Clone(methods), func(method string) bool { return !slices.Contains(listed, method) })
	if len(kept) == 0 {
		return methods
	}
	return kept
}

// revocationMethod is the client's own, unless the revocation endpoint wants its secret another way.
func (c *Client) revocationMethod() string {
	if c.Secret == "" {
		return c.AuthMethod
	}
	return offered(c.Server.RevocationAuthMethods, c.AuthMethod, AuthBasic, AuthPost)[0]
}

// Post sends a form as this client to its token or revocation endpoint, and returns whatever
// that answers.
func (c *Client) Post(ctx context.Context, address string, form url.Values) (*Response, error) {
	return c.postWith(ctx, c.AuthMethod, address, form)
}

func (c *Client) postWith(ctx context.Context, method, address string, form url.Values) (*Response, error) {
	form = maps.Clone(form)
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}}
	switch method {
	case AuthBasic:
		// RFC 6749 §2.3.1: both halves are form-encoded first.
		pair := url.QueryEscape(c.ID) + ":" + url.QueryEscape(c.Secret)
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	case AuthPost:
		form.Set("client_id", c.ID)
		form.Set("client_secret", c.Secret)
	default:
		form.Set("client_id", c.ID)
	}
	return Send(ctx, c.HTTP, http.MethodPost, address, header, form.Encode())
}

// RefusesClient reports whether the answer objects to the client, whatever it asked for.
func (r *Response) RefusesClient() bool {
	code := r.Refusal().Code
	return code == "invalid_client" || r.Status == http.StatusUnauthorized && code != "invalid_grant"
}
