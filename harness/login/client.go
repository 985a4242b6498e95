package login

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
)

// Client returns the client of the run's own sign-in. Where the token endpoint refuses the
// preferred way to authenticate, the session settles on another that the server offers.
func (s *Session) Client(ctx context.Context) (*oauth.Client, error) {
	return s.client.Do(func() (*oauth.Client, error) {
		preferred, err := s.NewClient(ctx)
		if err != nil {
			return nil, err
		}
		d, _ := s.Discovery(ctx) // The client could not exist without it.
		methods := d.AuthMethods(s.Identity)
		if len(methods) == 1 || !s.refuses(ctx, preferred) {
			return preferred, nil
		}
		identity := s.Identity
		for _, identity.AuthMethod = range slices.DeleteFunc(methods, func(m string) bool { return m == preferred.AuthMethod }) {
			if other, err := d.NewClient(ctx, s.HTTP, identity); err == nil && !s.refuses(ctx, other) {
				s.Identity.AuthMethod = identity.AuthMethod
				return other, nil
			}
		}
		return preferred, nil
	})
}

// refuses asks the token endpoint about a client before a person is troubled with a sign-in.
func (s *Session) refuses(ctx context.Context, client *oauth.Client) bool {
	form := client.NewRequest("").Exchange("mcpconform-" + rand.Text())
	if s.ClientCredentials {
		form = s.CredentialsGrant(ctx, client)
	}
	answer, err := s.Redeem(ctx, client, form)
	return err == nil && answer.RefusesClient()
}

// NewClient registers another client, or returns the one that was registered beforehand.
func (s *Session) NewClient(ctx context.Context) (*oauth.Client, error) {
	d, err := s.Discovery(ctx)
	if err != nil {
		return nil, err
	}
	if s.Agent == nil && !s.ClientCredentials {
		return nil, ErrNoLogin
	}
	wire.Hide(ctx, "client_secret", s.Identity.Secret)
	wire.Hide(ctx, "token", s.InitialToken)
	client, err := d.NewClient(ctx, s.HTTP, s.Identity)
	if err == nil {
		return client, nil
	}
	step := broken("registration", "", err)
	if d.ServerURL != "" {
		step.Remedy = s.registrationRemedy(err)
		return nil, step
	}
	step.Err = fmt.Errorf("the server publishes no OAuth metadata (%w)", err)
	if !s.hasToken {
		step.Remedy = "pass a token with --token-env"
	}
	return nil, step
}

func (s *Session) registrationRemedy(err error) string {
	remedies := []string{"pass a client with --client-id"}
	refusal, refused := errors.AsType[*oauth.Error](err)
	switch {
	case !refused:
	case (refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden) && s.InitialToken == "":
		remedies = append(remedies, "an initial access token with --registration-token-env")
	case refusal.Status == http.StatusBadRequest && !s.Given("redirect-uri"):
		remedies = append(remedies, "try another --redirect-uri")
	}
	return strings.Join(remedies, ", or ")
}
