package oauth

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
)

// Request is one authorization request. A probe changes Params before it asks for the URL.
type Request struct {
	Client   *Client
	Params   url.Values
	Verifier string
}

// NewRequest starts an authorization with a fresh state and a fresh S256 challenge.
func (c *Client) NewRequest(scope string) *Request {
	verifier := oauth2.GenerateVerifier()
	params := url.Values{
		"response_type":         {"code"},
		"client_id":             {c.ID},
		"redirect_uri":          {c.RedirectURI},
		"state":                 {rand.Text()},
		"code_challenge":        {oauth2.S256ChallengeFromVerifier(verifier)},
		"code_challenge_method": {"S256"},
		"resource":              {c.Resource},
	}
	if scope != "" {
		params.Set("scope", scope)
	}
	// Without it, a provider ignores offline_access (OpenID Connect Core §11).
	if c.Server.IsOpenID() && slices.Contains(strings.Fields(scope), "offline_access") {
		params.Set("prompt", "consent")
	}
	return &Request{Client: c, Params: params, Verifier: verifier}
}

// URL is the address to open in a browser. The endpoint keeps any query of its own.
func (r *Request) URL() string {
	endpoint := r.Client.Server.AuthorizationEndpoint
	if strings.Contains(endpoint, "?") {
		return endpoint + "&" + r.Params.Encode()
	}
	return endpoint + "?" + r.Params.Encode()
}

// Code returns the code that reached the redirect URI, if the response answers this request and
// comes from this issuer (RFC 9207 §2.4). Until both are known, even its error means nothing.
func (r *Request) Code(callback url.Values) (string, error) {
	server := r.Client.Server
	switch {
	case callback.Get("state") != r.Params.Get("state"):
		return "", errors.New("the authorization response does not carry the state of the request")
	case callback.Has("iss") && callback.Get("iss") != server.Issuer:
		return "", fmt.Errorf("the authorization response has iss %q, not %q", callback.Get("iss"), server.Issuer)
	case server.SendsIssuer && !callback.Has("iss"):
		return "", errors.New("the authorization response lacks the iss that the metadata promises")
	case callback.Has("error"):
		return "", &Error{Code: callback.Get("error"), Description: callback.Get("error_description")}
	case callback.Get("code") == "":
		return "", errors.New("the authorization response has neither code nor error")
	}
	return callback.Get("code"), nil
}

// Exchange is the token request that redeems a code, repeating what the request said.
func (r *Request) Exchange(code string) url.Values {
	form := url.Values{"grant_type": {"authorization_code"}, "code": {code}}
	if r.Verifier != "" {
		form.Set("code_verifier", r.Verifier)
	}
	for _, name := range []string{"redirect_uri", "resource"} {
		if r.Params.Has(name) {
			form.Set(name, r.Params.Get(name))
		}
	}
	return form
}
