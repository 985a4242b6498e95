package modules

import (
	"context"
	"fmt"
	"strings"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/manifest"
	"example.com/mcpconform/server/internal/records"
	"example.com/mcpconform/server/internal/value"
)

// Installation is the answer of module.install.
type Installation struct {
	ID       string   `json:"id"`
	Version  string   `json:"version"`
	Models   []string `json:"models"`
	Groups   []string `json:"groups"`
	Warnings []string `json:"warnings"`
}

// Describe says what installing m adds.
func Describe(m *manifest.Manifest) Installation {
	summary := Installation{ID: m.ID, Version: m.Version, Groups: m.Groups(), Warnings: m.Warnings()}
	for _, model := range m.Models {
		summary.Models = append(summary.Models, model.Name)
	}
	return summary
}

func (r *Registry) commands() []*command.Command {
	return []*command.Command{{
		ID: "module.install", Title: "Install a module",
		Description: "Install a module from its manifest, or a higher version that only adds to it. Its tools appear in new sessions." + records.ApprovalNote,
		Allowed:     command.Needs(command.AdminGroup), NeedsApproval: true, Prepare: r.prepareInstall,
		InputSchema: command.Schema(`{"type":"object","properties":{"manifest":{"type":"string","description":"TOML text of at most 256 KiB: ` +
			`[module] with id, version, name, requires_core; [[model]] with name, description, read_group, write_group; ` +
			`[[model.field]] with name, description, class, kind; [[model.action]] with name, description, field, to."}},` +
			`"required":["manifest"],"additionalProperties":false}`),
	}, {
		ID: "module.uninstall", Title: "Uninstall a module",
		Description: "Remove a module's commands. Its records are kept, and return when it is installed again." + records.ApprovalNote,
		Allowed:     command.Needs(command.AdminGroup), NeedsApproval: true, Destructive: true, Prepare: r.prepareUninstall,
		InputSchema: command.Schema(`{"type":"object","properties":{"id":{"type":"string","description":"Id of the module."}},` +
			`"required":["id"],"additionalProperties":false}`),
	}}
}

func (r *Registry) prepareInstall(_ context.Context, call command.Call) (command.Task, error) {
	input, err := command.Decode[struct {
		Manifest string `json:"manifest"`
	}](call.Input)
	if err != nil {
		return command.Task{}, err
	}
	if input.Manifest == "" {
		return command.Task{}, command.BadRequest("manifest is required")
	}
	m, err := manifest.Parse(input.Manifest)
	if err != nil {
		return command.Task{}, command.BadRequest("%v", err)
	}
	proposal := command.Proposal{
		RecordID: m.ID, Title: m.ID + " " + m.Version,
		Changes: []command.Change{{Field: "manifest", To: value.OfString(input.Manifest)}},
		Effect: fmt.Sprintf("Once installed, the module has the models %s, and uses the groups %s. Later versions can only add to it.",
			strings.Join(Describe(m).Models, ", "), strings.Join(m.Groups(), ", ")),
	}
	check := func(set manifest.Set) error { return set.CheckInstall(m) }
	return r.task(proposal, check, func(ctx context.Context, set manifest.Set) (any, error) {
		if err := r.install(ctx, set.Previous(m.ID), m, input.Manifest); err != nil {
			return nil, err
		}
		return Describe(m), r.log(ctx, call, "module_install", proposal.Title)
	}), nil
}

func (r *Registry) install(ctx context.Context, previous, m *manifest.Manifest, text string) error {
	if previous != nil {
		for _, old := range previous.Models {
			if err := r.records.FillStates(ctx, m.Model(old.Name), old); err != nil {
				return err
			}
		}
	}
	_, err := r.db.Exec(ctx, `
		INSERT INTO modules AS m (id, manifest, installed, revision) VALUES ($1, $2, TRUE, 1)
		ON CONFLICT (id) DO UPDATE SET manifest = $2, installed = TRUE, revision = m.revision + 1`, m.ID, text)
	return err
}

func (r *Registry) prepareUninstall(_ context.Context, call command.Call) (command.Task, error) {
	id, err := records.ReadID(call.Input)
	proposal := command.Proposal{
		RecordID: id, Title: id,
		Effect: "The module's tools and pages disappear for everyone. Its records are kept, and return when it is installed again.",
	}
	check := func(set manifest.Set) error { return set.CheckUninstall(id) }
	return r.task(proposal, check, func(ctx context.Context, _ manifest.Set) (any, error) {
		if _, err := r.db.Exec(ctx, "UPDATE modules SET installed = FALSE, revision = revision + 1 WHERE id = $1", id); err != nil {
			return nil, err
		}
		return map[string]string{"id": id}, r.log(ctx, call, "module_uninstall", id)
	}), err
}

// task makes one change to the set of modules, after any other has ended.
func (r *Registry) task(
	proposal command.Proposal, check func(manifest.Set) error, change func(context.Context, manifest.Set) (any, error),
) command.Task {
	return command.Task{
		Preview: func(ctx context.Context) (*command.Proposal, error) {
			state, err := r.lockAndCheck(ctx, check)
			if state.version == 0 {
				return nil, err
			}
			proposal.Groups, proposal.Version = []string{command.AdminGroup}, state.revisions[proposal.RecordID]
			return &proposal, err
		},
		Run: func(ctx context.Context) (command.Result, error) {
			state, err := r.lockAndCheck(ctx, check)
			if err != nil {
				return command.Result{}, err
			}
			answer, err := change(ctx, state.Set)
			if err == nil {
				_, err = r.db.Exec(ctx, "UPDATE catalogue SET version = version + 1")
			}
			return command.Result{Value: answer, Writes: []command.Write{{RecordID: proposal.RecordID}}}, err
		},
	}
}

func (r *Registry) lockAndCheck(ctx context.Context, check func(manifest.Set) error) (stored, error) {
	if err := r.db.Lock(ctx, records.ModulesLock); err != nil {
		return stored{}, err
	}
	state, err := r.read(ctx)
	if err != nil {
		return stored{}, err
	}
	if err := check(state.Set); err != nil {
		return state, command.BadRequest("%v", err)
	}
	return state, nil
}

func (r *Registry) log(ctx context.Context, call command.Call, kind, detail string) error {
	if call.Plan != nil {
		detail = fmt.Sprintf("%s, proposed by %s", detail, call.Plan.Proposer.Actor())
	}
	return r.records.Security(ctx, command.SecurityEvent{User: call.Caller.User, Kind: kind, Actor: call.Caller.Actor(), Detail: detail})
}
