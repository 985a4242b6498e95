package approval

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/masking"
)

type getInput struct {
	ID string `json:"id"`
}

// polled is a plan as its agent sees it.
type polled struct {
	progress
	Instruction string `json:"instruction"`
}

// examined is a waiting plan with what it would do if it were approved now.
type examined struct {
	row
	Record      jsontext.Value `json:"record"`
	SeenVersion int64          `json:"seen_version"`
	Transition  *transition    `json:"transition"`
	Changes     []change       `json:"changes"`
	// Stale says that the record has changed since the agent proposed this.
	Stale bool `json:"stale,omitzero"`
	// Since lists what has changed in a stale plan's record and its parts. It is absent when that is not known.
	Since []drift `json:"since,omitzero"`
	// Parts is the model of the records that belong to Record.
	Parts   string `json:"parts,omitzero"`
	Effect  string `json:"effect,omitzero"`
	Warning string `json:"warning,omitzero"`
	// Obstacle is the refusal that approving would meet.
	Obstacle string `json:"obstacle,omitempty"`
}

type transition struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

type change struct {
	Field  string         `json:"field"`
	From   jsontext.Value `json:"from"`
	To     jsontext.Value `json:"to"`
	Hidden bool           `json:"hidden"`
}

func (p *Plans) get(ctx context.Context, caller command.Caller, in getInput) (command.Task, error) {
	who, err := p.view(ctx, caller)
	if err != nil {
		return command.Task{}, err
	}
	n, err := p.load(ctx, who, in.ID)
	switch {
	case caller.IsAgent():
		return answer(func(context.Context) (polled, error) { return polled{n.progress(), p.instruction(n)}, nil }), err
	case n.status == waiting && n.decidable:
		return answer(func(ctx context.Context) (examined, error) { return p.examine(ctx, who, n) }), err
	default:
		return answer(func(context.Context) (row, error) { return p.row(n) }), err
	}
}

func (p *Plans) instruction(n plan) string {
	switch n.status {
	case waiting:
		return p.Instruction(n.id)
	case approved:
		return "A person approved this, and it has been done. Do not repeat the call."
	case rejected:
		return "A person rejected this, and nothing changed. Propose it again only if they ask."
	case expired:
		return "Nobody decided in time, and nothing changed. Propose it again if it is still wanted."
	default:
		return "This could not be done, and nothing changed. Read the record again before proposing anything."
	}
}

func (p *Plans) examine(ctx context.Context, who viewer, n plan) (examined, error) {
	shown, err := p.row(n)
	if err != nil {
		return examined{}, err
	}
	view := examined{row: shown, SeenVersion: n.version}
	var proposal *command.Proposal
	r, err := p.revive(ctx, who, n, "")
	if err == nil && r.task.Preview != nil {
		// A preview writes nothing, but it locks its target.
		err = p.DB.Write(ctx, func(ctx context.Context) (err error) {
			proposal, err = r.task.Preview(ctx)
			return err
		})
	}
	if isFinal(err) {
		view.Obstacle, err = n.explain(command.AsError(err)), nil
	}
	if err != nil || proposal == nil {
		return view, err
	}
	view.SeenVersion, view.Stale = proposal.Version, proposal.Version != n.version
	if view.Stale {
		if view.Since, err = p.drifts(ctx, who, n.id, proposal); err != nil {
			return view, err
		}
	}
	err = p.describe(ctx, who, proposal, &view)
	return view, err
}

// describe fills in as much of a proposal as the viewer may read.
func (p *Plans) describe(ctx context.Context, who viewer, proposal *command.Proposal, view *examined) error {
	hidden := func(name string) bool {
		if proposal.Model == nil {
			return false
		}
		field := proposal.Model.Field(name)
		return field != nil && field.AccessFor(who.Caller) != command.Clear
	}
	view.RecordTitle, view.Runs, view.Destructive = title(proposal), cmp.Or(runs(proposal), view.Runs), proposal.Destructive
	view.Effect, view.Warning = proposal.Effect, proposal.Warning
	if proposal.Parts != nil {
		view.Parts = proposal.Parts.Model.Name
	}
	if step := proposal.Transition; step != nil && step.Field != "" && !hidden(step.Field) {
		view.Transition = &transition{Field: step.Field, From: step.From, To: step.To}
	}
	for _, c := range proposal.Changes {
		if hidden(c.Field) {
			view.Changes = append(view.Changes, change{Field: c.Field, Hidden: true})
		} else {
			view.Changes = append(view.Changes, change{Field: c.Field, From: c.From, To: c.To})
		}
	}
	if proposal.Record == nil {
		return nil
	}
	record, err := p.Vaults.Show(ctx, who.Caller, masking.Vault{}, command.Result{Model: proposal.Model, Records: []command.Record{*proposal.Record}})
	view.Record = record.Value
	return err
}
