package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
)

// SignIn gets a client a new grant. With an error it still returns the steps before.
func (s *Session) SignIn(ctx context.Context, client *oauth.Client) (*Attempt, error) {
	const authorization = "the authorization request"
	if s.ClientCredentials {
		attempt := &Attempt{}
		return attempt, s.exchange(ctx, attempt, client, s.CredentialsGrant(ctx, client))
	}
	attempt := &Attempt{Request: s.NewRequest(ctx, client)}
	visit, err := s.Authorize(ctx, attempt.Request)
	if err != nil {
		return attempt, broken(authorization, "", err)
	}
	attempt.Visit = visit
	if visit.Code() == "" {
		step := broken(authorization, "", errors.New(visit.String()))
		if visit.Stuck != "" {
			s.stuck.Store(true)
			step.Remedy = s.PagesRemedy()
		}
		return attempt, step
	}
	// A wrong state or a missing iss is left to its check. Another server's iss is a mix-up
	// attack (RFC 9207 §1): its code must not go to this token endpoint.
	if iss := visit.Query().Get("iss"); iss != "" && !wire.SameOrigin(iss, client.Server.Issuer) {
		return attempt, broken(authorization, "oauth.iss.consistent", fmt.Errorf("the response has iss %q, not %q", iss, client.Server.Issuer))
	}
	return attempt, s.exchange(ctx, attempt, client, attempt.Request.Exchange(visit.Code()))
}

// exchange completes an attempt at the token endpoint.
func (s *Session) exchange(ctx context.Context, attempt *Attempt, client *oauth.Client, form url.Values) (err error) {
	const step = "the token request"
	if attempt.Answer, err = s.Redeem(ctx, client, form); err != nil {
		return broken(step, "", err)
	}
	attempt.Tokens, err = attempt.Answer.Tokens()
	switch {
	case err == nil:
		return nil
	case attempt.Answer.Status/100 == 2:
		return broken(step, "oauth.token.response", err)
	}
	return broken(step, "", err)
}

// PagesRemedy says what would take the run through the server's pages. It is empty if the run
// fills them in already.
func (s *Session) PagesRemedy() string {
	switch s.Agent.(type) {
	case *Browser, *Forms:
		return ""
	}
	if s.Given("login") {
		return "choose form as the way to sign in"
	}
	return "sign in with --login form"
}

// scope is what a sign-in asks for.
func (s *Session) scope(ctx context.Context) string {
	d, _ := s.Discovery(ctx) // No client could exist without it.
	return cmp.Or(s.Identity.Scope, d.Scope())
}

func (s *Session) addParams(params url.Values) {
	extra, _ := url.ParseQuery(s.Params) // Flags has encoded it.
	maps.Copy(params, extra)
}

// NewRequest starts a correct authorization request for a client of this session.
func (s *Session) NewRequest(ctx context.Context, client *oauth.Client) *oauth.Request {
	request := client.NewRequest(s.scope(ctx))
	s.addParams(request.Params)
	return request
}

// CredentialsGrant is the token request by which a client signs in as itself (OAuth 2.1 §4.2).
func (s *Session) CredentialsGrant(ctx context.Context, client *oauth.Client) url.Values {
	form := url.Values{"grant_type": {"client_credentials"}, "resource": {client.Resource}}
	// This grant has no refresh token, and some servers refuse to be asked for one.
	scopes := slices.DeleteFunc(strings.Fields(s.scope(ctx)), func(scope string) bool { return scope == "offline_access" })
	if len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	s.addParams(form)
	return form
}

// Authorize has the agent open a request.
func (s *Session) Authorize(ctx context.Context, request *oauth.Request) (*Visit, error) {
	return s.travel(ctx, s.currentAgent(), request, false)
}

// Forge has the agent sign in, and then send the consent form as another site would.
func (s *Session) Forge(ctx context.Context, request *oauth.Request) (*Visit, error) {
	return s.travel(ctx, s.currentAgent(), request, true)
}

// Approach opens a request as far as its first page. It has no cookies, and costs no sign-in.
func (s *Session) Approach(ctx context.Context, request *oauth.Request) (*Visit, error) {
	return s.travel(ctx, &Redirects{}, request, false)
}

func (s *Session) currentAgent() Agent {
	if s.Agent == nil || s.stuck.Load() {
		return &Redirects{}
	}
	return s.Agent
}

func (s *Session) travel(ctx context.Context, agent Agent, request *oauth.Request, forge bool) (*Visit, error) {
	if own, err := s.Client(ctx); err == nil && own.ID == request.Client.ID {
		s.suspect.Store(true)
	}
	if err := oauth.CheckAddress(s.Endpoint, request.Client.Server.AuthorizationEndpoint); err != nil {
		return nil, err
	}
	ends := append([]string{request.Client.RedirectURI}, request.Params["redirect_uri"]...)
	visit, err := agent.Visit(ctx, Trip{URL: request.URL(), Ends: ends, Endpoint: s.Endpoint, HTTP: s.HTTP, Forge: forge})
	if err != nil {
		return nil, err
	}
	wire.Hide(ctx, "code", visit.Code())
	return visit, nil
}
