package records

import (
	"context"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/manifest"
)

// ModulesLock is held by a change of the modules, and shared by the writes to their records.
const ModulesLock = "modules"

// FillStates starts each governed select at its first option wherever it is empty. It skips those
// that filled, an earlier version of the model or nil, governed already.
func (s *Service) FillStates(ctx context.Context, model, filled *command.Model) error {
	db := s.config.DB
	data := db.Pick("json_set(data, '$.' || $2, $3)", "data || jsonb_build_object($2::text, $3::text)")
	for _, field := range model.Fields {
		if !manifest.Governed(model, field) || filled != nil && manifest.Governed(filled, field) {
			continue
		}
		if _, err := db.Exec(ctx, "UPDATE records SET revision = revision + 1, data = "+data+" WHERE model = $1 AND data ->> $2 IS NULL",
			model.Name, field.Name, field.Options[0]); err != nil {
			return err
		}
	}
	return nil
}

// pin makes a write run only while the catalogue is at the version that it was generated from.
// Under an older model it would drop new fields, leave a new state empty or pass by a new approval.
func (s *Service) pin(c *command.Command, version int64) {
	prepare := c.Prepare
	c.Prepare = func(ctx context.Context, call command.Call) (command.Task, error) {
		task, err := prepare(ctx, call)
		task.Run = whileAt(s, version, task.Run)
		if task.Preview != nil {
			task.Preview = whileAt(s, version, task.Preview)
		}
		return task, err
	}
}

func whileAt[T any](s *Service, version int64, step func(context.Context) (T, error)) func(context.Context) (T, error) {
	return func(ctx context.Context) (none T, _ error) {
		db := s.config.DB
		if err := db.LockShared(ctx, ModulesLock); err != nil {
			return none, err
		}
		var current int64
		if err := db.QueryRow(ctx, "SELECT version FROM catalogue").Scan(&current); err != nil {
			return none, err
		}
		if current != version {
			return none, command.ErrCatalogueChanged
		}
		return step(ctx)
	}
}
