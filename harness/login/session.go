// Package login signs the harness in to the server under test. A Session makes one sign-in serve
// the run, and revokes at the end whatever was issued to it. An Agent plays the person.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
)

// DefaultRedirectURI is where authorization responses go. Only Manual listens there.
const DefaultRedirectURI = "http://127.0.0.1:8976/mcpconform/callback"

// defaultExpiryWait is the longest life of a token that a run waits out unasked.
const defaultExpiryWait = time.Minute

// Config says where and how to sign in.
type Config struct {
	Endpoint string
	// HTTP must add no Authorization header and follow no redirects. Nil means a plain wire client.
	HTTP *http.Client
	// Agent is nil where the harness neither registers nor signs in as a person.
	Agent Agent
	// ClientCredentials signs in as the client of Identity itself, without a person.
	ClientCredentials bool
	// Params is a query that joins each authorization request, or each request with client credentials.
	Params string
	// InitialToken is sent with each registration.
	InitialToken string
	// Identity defaults to a client named mcpconform that registers itself. Its Scope is also what
	// each sign-in asks for.
	Identity oauth.Identity

	// RefreshGrace is how long the server may go on accepting a replaced refresh token.
	RefreshGrace time.Duration
	// OtherToken belongs to a second user of the same server; ForeignToken is for another resource.
	OtherToken, ForeignToken string
	// OtherResource is another resource of the same authorization server, to get a foreign token for.
	OtherResource string
	// ExpiryWait is the longest life of an access token that is waited out. Zero means a minute.
	ExpiryWait time.Duration
	// ClockSkew is how long the server may go on accepting an access token that has expired.
	ClockSkew time.Duration
}

// Session is the harness's standing at one server.
type Session struct {
	Config

	// flags is nil unless the session comes from a command line.
	flags    *pflag.FlagSet
	hasToken bool

	door      Once[Knock]
	discovery Once[*oauth.Discovery]
	client    Once[*oauth.Client]
	first     Once[*Attempt]
	tried     atomic.Bool
	// initialized is the first handshake of a knock that opened a connection before 2026-07-28.
	initialized atomic.Pointer[handshake]

	mu    sync.Mutex
	grant *oauth.Grant
	// suspect is set when a check has used the client of grant: servers may keep one grant per
	// person and client, or end them all at a sign of theft.
	suspect atomic.Bool

	// stuck is set once the agent has failed a correct request. It then stays out of the pages,
	// where another wrong password could lock the account.
	stuck atomic.Bool

	issued ledger
}

// NewSession sends nothing yet: each step runs when it is first needed.
func NewSession(config Config) *Session {
	if config.HTTP == nil {
		config.HTTP = wire.NewClient(wire.Options{})
	}
	config.Identity.Name = cmp.Or(config.Identity.Name, "mcpconform")
	config.Identity.RedirectURI = cmp.Or(config.Identity.RedirectURI, DefaultRedirectURI)
	config.ExpiryWait = cmp.Or(config.ExpiryWait, defaultExpiryWait)
	return &Session{Config: config}
}

// Attempt is one sign-in, as far as it got.
type Attempt struct {
	// Request and Visit are nil with client credentials.
	Request *oauth.Request
	Visit   *Visit
	// Answer is the token endpoint's.
	Answer *oauth.Response
	Tokens oauth.Tokens
}

// Token returns the access token of the run, signing in the first time and replacing it when due.
// It is empty for a server that serves strangers and to which no sign-in succeeds.
func (s *Session) Token(ctx context.Context) (string, error) {
	if _, err := s.First(ctx); err != nil {
		if door, _ := s.Door(ctx); door.Reply != nil && door.Admitted() || errors.Is(err, ErrNoOAuth) {
			return "", nil
		}
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	spent := s.grant.Tokens().Refresh
	token, err := s.grant.AccessToken(ctx)
	s.issued.add(s.grant.Client, s.grant.Tokens(), spent)
	if err == nil && !s.grant.Due() && (!s.suspect.Swap(false) || s.admits(ctx, token) == nil) {
		return token, nil
	}
	again, err := s.SignIn(ctx, s.grant.Client)
	if err != nil {
		return "", err
	}
	s.grant = s.grant.Client.NewGrant(again.Tokens)
	return again.Tokens.Access, nil
}

// Renew refreshes the run's own grant ahead of time, and returns its tokens before and after.
func (s *Session) Renew(ctx context.Context) (before, after oauth.Tokens, err error) {
	if _, err := s.First(ctx); err != nil {
		return before, after, err
	}
	if _, err := s.Token(ctx); err != nil {
		return before, after, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	before = s.grant.Tokens()
	_, err = s.grant.Renew(ctx, before.Access)
	s.suspect.Store(true)
	s.issued.add(s.grant.Client, s.grant.Tokens(), before.Refresh)
	return before, s.grant.Tokens(), err
}

// Recall is First, and also puts a sign-in that was made earlier into the running scenario's evidence.
func (s *Session) Recall(ctx context.Context) (*Attempt, error) {
	earlier := s.tried.Load()
	attempt, err := s.First(ctx)
	if earlier && attempt.Visit != nil {
		attempt.Visit.Record(ctx)
	}
	if earlier && attempt.Answer != nil {
		attempt.Answer.Record.Cite(ctx)
	}
	return attempt, err
}

// First returns the run's own sign-in. With a *StepError it still returns the steps before.
func (s *Session) First(ctx context.Context) (*Attempt, error) {
	return s.first.Do(func() (*Attempt, error) {
		s.tried.Store(true)
		client, err := s.Client(ctx)
		if err != nil {
			return &Attempt{}, err
		}
		attempt, err := s.SignIn(ctx, client)
		if err != nil {
			return attempt, err
		}
		s.grant = client.NewGrant(attempt.Tokens)
		s.suspect.Store(false)
		return attempt, s.admits(ctx, attempt.Tokens.Access)
	})
}

func (s *Session) admits(ctx context.Context, token string) error {
	knock, err := s.Knock(ctx, "", Bearer(token))
	if err == nil && (knock.Status == http.StatusUnauthorized || knock.Status == http.StatusForbidden) {
		return broken("the first request with the new token", "", fmt.Errorf("%s answered %s", s.Endpoint, knock))
	}
	// Any other trouble is for the protocol's checks to name.
	return nil
}
