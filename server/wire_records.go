package server

import (
	"context"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/modules"
	"example.com/mcpconform/server/internal/records"
)

type recordParts struct {
	records  *modules.Registry
	audit    command.AuditLog
	security command.SecurityLog
	logs     *records.Service
}

func (s *Server) wireRecords(ctx context.Context) error {
	service := records.New(records.Config{
		DB: s.db, Key: s.key, Now: s.now, Limiter: s.limiter, BulkPerMinute: s.config.BulkPerMinute,
	})
	s.records = modules.New(s.db, service)
	s.audit, s.security, s.logs = service.Audit, service.Security, service
	s.sweeps = append(s.sweeps, service.Sweep)
	return s.records.RepairStates(ctx)
}
