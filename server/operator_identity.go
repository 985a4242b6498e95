package server

import (
	"context"
	"errors"
	"fmt"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/dispatch"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/identity/signin"
)

var operator = command.OperatorCaller(0)

// ErrAccountExists is in the chain of CreateAccount's error when the name is taken.
var ErrAccountExists = identity.ErrNameTaken

// Account describes a person to create.
type Account struct {
	Name     string
	Groups   []string
	Password string
}

// CreateAccount adds a person who keeps the password they are given.
func (s *Server) CreateAccount(ctx context.Context, account Account) error {
	hash, err := s.identity.Passwords.Hash(ctx, account.Password)
	if err != nil {
		return err
	}
	return s.identity.CreateAccount(ctx, operator.Actor(), identity.NewAccount{Name: account.Name, Groups: account.Groups, PasswordHash: hash})
}

// SetPassword replaces a person's password, and signs them out. Their agent tokens stay.
func (s *Server) SetPassword(ctx context.Context, name, plain string) error {
	_, err := dispatch.Ask[signin.Reset](ctx, s.dispatcher, operator, signin.ResetPassword, signin.ResetInput{Name: name, Password: plain})
	return err
}

// ResetMFA removes a person's second factors, and signs them out.
func (s *Server) ResetMFA(ctx context.Context, name string) error {
	_, err := dispatch.Ask[signin.Reset](ctx, s.dispatcher, operator, signin.ResetFactors, signin.ResetInput{Name: name})
	return err
}

// Groups lists every group that can be held.
func (s *Server) Groups(ctx context.Context) ([]string, error) { return s.identity.DeclaredGroups(ctx) }

// Administer runs a user_account command as the operator, and decodes its value into a T.
func Administer[T any](ctx context.Context, s *Server, verb string, input any) (T, error) {
	return dispatch.Ask[T](ctx, s.dispatcher, operator, "user_account."+verb, input)
}

// SignInToken signs a person in without asking for a password or a second factor.
func (s *Server) SignInToken(ctx context.Context, name string) (string, error) {
	account, err := s.enabledAccount(ctx, name)
	if err != nil {
		return "", err
	}
	return s.identity.StartSignIn(ctx, account)
}

// AgentToken issues a token that acts for a person, with some of their groups.
func (s *Server) AgentToken(ctx context.Context, name string, scopes []string, label string) (string, error) {
	account, err := s.enabledAccount(ctx, name)
	if err != nil {
		return "", err
	}
	_, token, err := s.identity.CreateAgentToken(ctx, operator.Actor(), account.Caller(),
		identity.AgentTokenRequest{Scopes: scopes, Label: label})
	return token, err
}

// AgentTokens lists a person's live agent tokens, without their secrets.
func (s *Server) AgentTokens(ctx context.Context, name string) ([]identity.Credential, error) {
	account, err := s.identity.AccountNamed(ctx, identity.PasswordAccount, name)
	if err != nil {
		return nil, err
	}
	return s.identity.LiveCredentials(ctx, account.ID, command.AgentToken)
}

// RevokeAgentToken ends anyone's agent token.
func (s *Server) RevokeAgentToken(ctx context.Context, id string) error {
	err := s.identity.RevokeAgentToken(ctx, operator, id)
	if errors.Is(err, command.ErrNotFound) {
		return errors.New("no live agent token has that id; `obop admin tokens USER` lists them")
	}
	return err
}

func (s *Server) enabledAccount(ctx context.Context, name string) (identity.Account, error) {
	account, err := s.identity.AccountNamed(ctx, identity.PasswordAccount, name)
	if err == nil && account.Disabled {
		err = fmt.Errorf("the user %s is disabled", account.Name)
	}
	return account, err
}
