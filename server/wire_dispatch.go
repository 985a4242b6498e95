package server

import (
	"context"

	"example.com/mcpconform/server/internal/approval"
	"example.com/mcpconform/server/internal/dispatch"
	"example.com/mcpconform/server/internal/masking"
)

type dispatchParts struct {
	dispatcher *dispatch.Dispatcher
}

func (s *Server) wireDispatch(context.Context) error {
	vaults := masking.New(s.db, s.key, s.now)
	plans := &approval.Plans{
		DB: s.db, Key: s.key, Now: s.now, Security: s.security, Vaults: vaults,
		CallerOf: s.identity.CallerOf, MayDecide: s.identity.MayDecide, Instruction: dispatch.Instruction,
	}
	s.dispatcher = dispatch.New(dispatch.Options{
		DB: s.db, Catalogue: s.records.Catalogue, Vaults: vaults, Audit: s.audit, Propose: plans.Propose,
	})
	plans.Allowed, plans.Run = s.dispatcher.Allowed, s.dispatcher.Run
	s.dispatcher.Add(plans.Commands()...)
	s.dispatcher.Add(s.identity.Commands()...)
	s.dispatcher.Add(s.signin.Commands()...)
	s.dispatcher.Add(s.logs.SecurityLogCommand(s.identity.CheckSoleName))
	s.sweeps = append(s.sweeps, vaults.Sweep, plans.Sweep)
	return nil
}
