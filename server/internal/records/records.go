// Package records keeps the records of every model, and generates the commands that reach them.
package records

import (
	"context"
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

// Commands generates the commands of a model.
func (s *Service) Commands(model *command.Model) []*command.Command {
	t := s.builtIn[model.Name]
	if t == nil {
		t = s.newTable(model)
	}
	return t.commands()
}

// Upgrade brings the stored records of a model up to its next version: a select that has
// become governed starts at its first option wherever it is empty.
func (s *Service) Upgrade(ctx context.Context, old, next *command.Model) error {
	db := s.config.DB
	filled := db.Pick("json_set(data, '$.' || $2, $3)", "data || jsonb_build_object($2::text, $3::text)")
	for _, field := range next.Fields {
		if !manifest.Governed(next, field) || manifest.Governed(old, field) {
			continue
		}
		if _, err := db.Exec(ctx, "UPDATE records SET revision = revision + 1, data = "+filled+" WHERE model = $1 AND data ->> $2 IS NULL",
			next.Name, field.Name, field.Options[0]); err != nil {
			return err
		}
	}
	return nil
}
