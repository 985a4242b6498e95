// Package records keeps the records of every model, and generates the commands that reach them.
package records

import (
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/limits"
	"example.com/mcpconform/server/internal/manifest"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/store"
)

// Config is what records depend on.
type Config struct {
	DB      *store.DB
	Key     *secret.Key
	Now     func() time.Time
	Limiter *limits.Limiter
	// BulkPerMinute is shared by a person and their agents. 0 lifts the limit.
	BulkPerMinute int
}

// Service generates commands, and writes the two logs.
type Service struct {
	config  Config
	builtIn map[string]*table
}

// New returns a service that knows the built-in models.
func New(config Config) *Service {
	s := &Service{config: config, builtIn: map[string]*table{}}
	for _, module := range manifest.BuiltIn() {
		for _, model := range module.Models {
			s.builtIn[model.Name] = s.newTable(model)
		}
	}
	s.builtIn["party"].rules.settle = erase
	billing := invoicing{invoices: s.builtIn["invoice"], lines: s.builtIn["invoice_line"]}
	s.builtIn["invoice"].rules = rules{frozen: refusePosted, settle: billing.settleInvoice, parts: billing.linesOf}
	s.builtIn["invoice_line"].rules.settle = billing.settleLine
	return s
}

// Commands generates the commands of a model, as that version of the catalogue has it.
func (s *Service) Commands(model *command.Model, version int64) []*command.Command {
	if t := s.builtIn[model.Name]; t != nil {
		return t.commands()
	}
	commands := s.newTable(model).commands()
	for _, c := range commands {
		if !c.ReadOnly {
			s.pin(c, version)
		}
	}
	return commands
}
