package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
)

// notAnEndpoint lists the answers that say the URL is wrong, whatever guards the right one.
var notAnEndpoint = []int{
	http.StatusTemporaryRedirect, http.StatusPermanentRedirect, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusMisdirectedRequest,
}

// Door returns what the server says to a request without a token.
func (s *Session) Door(ctx context.Context) (Knock, error) {
	return s.door.Do(func() (Knock, error) { return s.Knock(ctx, "", Anonymous) })
}

// Discovery returns what the server publishes about signing in. With a *StepError it still
// returns what was learnt before that step.
//
// It goes on past a fault that endangers nobody, such as a stray slash in the issuer, so that
// one fault does not hide the rest.
func (s *Session) Discovery(ctx context.Context) (*oauth.Discovery, error) {
	return s.discovery.Do(func() (*oauth.Discovery, error) {
		d := &oauth.Discovery{Endpoint: s.Endpoint, InitialToken: s.InitialToken}
		door, err := s.Door(ctx)
		if err != nil {
			return d, broken("the first request", "", err)
		}
		d.Challenge = door.Challenge()
		return d, s.discover(ctx, d, door)
	})
}

func (s *Session) discover(ctx context.Context, d *oauth.Discovery, door Knock) error {
	const resource, server = "the resource metadata", "the authorization server's metadata"
	if slices.Contains(notAnEndpoint, door.Status) {
		return ErrNoOAuth
	}
	if refusal := (&oauth.Error{Status: door.Status}); refusal.Temporary() {
		return broken("the first request", "", fmt.Errorf("%s answered %w", s.Endpoint, refusal))
	}
	err := d.FindResource(ctx, s.HTTP)
	// A document on a public server's origin may be about another of its paths.
	if door.Admitted() && (d.Resource == nil || d.CheckResource() != nil) {
		return ErrPublic
	}
	if err != nil {
		return broken(resource, "oauth.prm.document", err)
	}
	if err := d.CheckResource(); err != nil && !wire.SameOrigin(d.Resource.Resource, s.Endpoint) {
		return broken(resource, "oauth.prm.resource", err)
	}
	if err := oauth.CheckAddress(s.Endpoint, d.Issuer); err != nil {
		return broken(server, "oauth.as.https", err)
	}
	if err := d.FindServer(ctx, s.HTTP); err != nil {
		return broken(server, "oauth.as.metadata", err)
	}
	if d.ServerURL == "" && door.Status != http.StatusUnauthorized {
		return ErrNoOAuth
	}
	if err := d.CheckIssuer(); err != nil && !wire.SameOrigin(d.Server.Issuer, d.Issuer) {
		return broken(server, "oauth.as.issuer", err)
	}
	if err := d.CheckEndpoints(); err != nil {
		return broken(server, "oauth.as.https", err)
	}
	return nil
}

// broken blames a requirement only for an answer: a server that is busy or out of reach broke none.
func broken(step, requirement string, err error) *StepError {
	refusal, refused := errors.AsType[*oauth.Error](err)
	if _, unreachable := errors.AsType[*url.Error](err); unreachable || refused && refusal.Temporary() {
		requirement = ""
	}
	return &StepError{Step: step, Requirement: requirement, Err: err}
}
