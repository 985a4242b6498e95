package errand

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"example.com/mcpconform/clients/oauth"
)

// ownCredentials authorizes requests with the client credentials grant, and so without a person.
type ownCredentials struct {
	endpoint string
	identity oauth.Identity
	web      *http.Client

	mu    sync.Mutex
	token string
}

// RoundTrip gets a new token after a 401, and sends the request once more.
func (c *ownCredentials) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, err := c.send(request)
	if err != nil || answer.StatusCode != http.StatusUnauthorized {
		return answer, err
	}
	_ = answer.Body.Close()
	challenge, _ := oauth.ParseChallenge(answer.Header)
	if err := c.renew(request.Context(), challenge); err != nil {
		return nil, fmt.Errorf("get a token for %s: %w", c.endpoint, err)
	}
	return c.send(request)
}

func (c *ownCredentials) send(request *http.Request) (_ *http.Response, err error) {
	request = request.Clone(request.Context())
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	c.mu.Unlock()
	return c.web.Do(request)
}

func (c *ownCredentials) renew(ctx context.Context, challenge oauth.Challenge) error {
	discovery, err := oauth.Discover(ctx, c.web, c.endpoint, challenge)
	if err != nil {
		return err
	}
	client, err := discovery.NewClient(ctx, c.web, c.identity)
	if err != nil {
		return err
	}
	form := url.Values{"grant_type": {"client_credentials"}, "resource": {client.Resource}}
	if scope := discovery.Scope(); scope != "" {
		form.Set("scope", scope)
	}
	answer, err := client.Token(ctx, form)
	if err != nil {
		return err
	}
	tokens, err := answer.Tokens()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.token = tokens.Access
	return err
}
