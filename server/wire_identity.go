package server

import (
	"context"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/identity"
	"example.com/mcpconform/server/internal/identity/password"
	"example.com/mcpconform/server/internal/identity/signin"
)

type identityParts struct {
	identity *identity.Service
	signin   *signin.Service
}

func (s *Server) wireIdentity(context.Context) error {
	s.identity = &identity.Service{
		DB: s.db, Now: s.now, Log: s.log, Security: s.security, Catalogue: s.records.Catalogue,
		Passwords: password.Hasher(s.config.PasswordMemoryKiB), RequireMFAForAdmins: s.config.RequireMFAForAdmins,
	}
	s.signin = signin.New(s.identity, s.key, s.limiter)
	s.api.Authenticate = func(ctx context.Context, token string) (command.Caller, *command.Error, error) {
		bearer, err := s.identity.Authenticate(ctx, token, "")
		return bearer.Caller, bearer.Limit, err
	}
	s.sweeps = append(s.sweeps, s.identity.WriteUses, s.identity.Sweep, s.signin.Sweep)
	return nil
}
