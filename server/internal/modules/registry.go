// Package modules keeps the installed manifests, and the catalogue that is generated from them.
package modules

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/manifest"
	"example.com/mcpconform/server/internal/records"
	"example.com/mcpconform/server/internal/store"
)

// Registry is one process's view of the installed modules.
type Registry struct {
	db      *store.DB
	records *records.Service
	latest  atomic.Pointer[command.Catalogue]
}

// New returns a registry that reads the database when it is first asked.
func New(db *store.DB, service *records.Service) *Registry {
	return &Registry{db: db, records: service}
}

// Catalogue returns the catalogue at version or later. Given 0, it asks the database which
// version is current.
func (r *Registry) Catalogue(ctx context.Context, version int64) (*command.Catalogue, error) {
	if version == 0 {
		if err := r.db.QueryRow(ctx, "SELECT version FROM catalogue").Scan(&version); err != nil {
			return nil, err
		}
	}
	if known := r.latest.Load(); known != nil && known.Version >= version {
		return known, nil
	}
	var state stored
	if err := r.db.Snapshot(ctx, func(ctx context.Context) (err error) {
		state, err = r.read(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	catalogue := r.generate(state)
	// Inside a transaction, what was read may be an installation that is yet to be undone.
	// If a slower reader stores an older version, the next request reloads.
	store.AfterCommit(ctx, func() { r.latest.Store(catalogue) })
	return catalogue, nil
}

// RepairStates gives a state to the records that an earlier release left without one. It does
// so once for each module that the migration has marked.
func (r *Registry) RepairStates(ctx context.Context) error {
	var marked bool
	if err := r.db.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM modules WHERE may_lack_states)").Scan(&marked); err != nil || !marked {
		return err
	}
	return r.db.Write(ctx, func(ctx context.Context) error {
		state, err := r.lockAndCheck(ctx, func(manifest.Set) error { return nil })
		if err != nil {
			return err
		}
		for _, m := range slices.Concat(state.Installed[len(manifest.BuiltIn()):], state.Uninstalled) {
			for _, model := range m.Models {
				if err := r.records.FillStates(ctx, model, nil); err != nil {
					return fmt.Errorf("repairing the records of %s: %w", model.Name, err)
				}
			}
		}
		_, err = r.db.Exec(ctx, "UPDATE modules SET may_lack_states = FALSE")
		return err
	})
}

// stored is the modules table at one version of the catalogue.
type stored struct {
	manifest.Set
	version int64
	// revisions count the changes to each module.
	revisions map[string]int64
}

func (r *Registry) read(ctx context.Context) (stored, error) {
	state := stored{revisions: map[string]int64{}}
	if err := r.db.QueryRow(ctx, "SELECT version FROM catalogue").Scan(&state.version); err != nil {
		return state, err
	}
	err := r.db.Each(ctx, "SELECT id, manifest, installed, revision FROM modules", nil, func(row store.Scanner) error {
		var (
			id, text  string
			installed bool
			revision  int64
		)
		if err := row.Scan(&id, &text, &installed, &revision); err != nil {
			return err
		}
		m, err := manifest.Load(text)
		if err != nil {
			return fmt.Errorf("reading the stored module %s: %w", id, err)
		}
		state.revisions[id] = revision
		if installed {
			state.Installed = append(state.Installed, m)
		} else {
			state.Uninstalled = append(state.Uninstalled, m)
		}
		return nil
	})
	slices.SortFunc(state.Installed, func(a, b *manifest.Manifest) int { return strings.Compare(a.ID, b.ID) })
	state.Installed = slices.Concat(manifest.BuiltIn(), state.Installed)
	return state, err
}

func (r *Registry) generate(state stored) *command.Catalogue {
	catalogue := &command.Catalogue{Version: state.version, Groups: []string{command.AdminGroup, command.FlashcardsGroup}}
	for _, m := range state.Installed {
		catalogue.Modules = append(catalogue.Modules, m.Module)
		catalogue.Groups = append(catalogue.Groups, m.Groups()...)
		for _, model := range m.Models {
			catalogue.Commands = append(catalogue.Commands, r.records.Commands(model, state.version)...)
		}
	}
	catalogue.Commands = append(catalogue.Commands, r.commands()...)
	slices.Sort(catalogue.Groups)
	catalogue.Groups = slices.Compact(catalogue.Groups)
	return catalogue
}
