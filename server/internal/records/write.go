package records

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/value"
)

// planner locks the target of a command and works out its change, without writing it. If the
// target exists, a refusal comes with the change that was refused.
type planner func(ctx context.Context) (change, error)

func (t *table) prepareCreate(ctx context.Context, call command.Call) (command.Task, error) {
	given, err := t.readNew(ctx, call, call.Input)
	plan := func(context.Context) (change, error) { return t.creation(given), nil }
	return command.Task{Run: t.run(call, plan)}, err
}

func (t *table) prepareUpdate(ctx context.Context, call command.Call) (command.Task, error) {
	id, sent, err := readUpdate(call.Input)
	if err != nil {
		return command.Task{}, err
	}
	given, kept, err := t.check(ctx, call, sent)
	if err != nil {
		return command.Task{}, err
	}
	plan := func(ctx context.Context) (change, error) {
		before, err := t.load(ctx, id, toChange)
		if err != nil {
			return change{}, err
		}
		c := edit(before, given)
		if c.guessed, err = t.guesses(ctx, call, before, sent); err != nil {
			return change{}, err
		}
		for _, name := range kept {
			if slices.Contains(c.guessed, name) {
				return change{}, t.refuseForeignMask(name)
			}
		}
		c.actions, err = t.transitions(call, c)
		return c, cmp.Or(t.refuseFrozen(before), err)
	}
	task := command.Task{Run: t.run(call, plan)}
	if t.mayNeedApproval(given) {
		stored := maps.Clone(given)
		stored["id"] = value.OfString(id)
		task.Preview = t.preview(call, plan, t.WriteGroup)
		task.Stored, err = json.Marshal(stored)
	}
	return task, err
}

func readUpdate(input jsontext.Value) (id string, sent fields, err error) {
	if sent, err = command.Decode[fields](input); err != nil {
		return "", nil, err
	}
	if id = value.String(sent["id"]); id == "" {
		return "", nil, command.BadRequest("id is required, as a string")
	}
	delete(sent, "id")
	return id, sent, nil
}

// guesses names the masked fields of r for which sent holds anything but their own masks.
// A plan keeps values instead of masks, so each of its masked fields counts.
func (t *table) guesses(ctx context.Context, call command.Call, r *row, sent fields) (names []string, err error) {
	for i, field := range t.Fields {
		v, given := sent[field.Name]
		if !given || field.AccessFor(author(call)) != command.Masked {
			continue
		}
		echoed := false
		if call.Plan == nil {
			if echoed, err = call.Echoes(ctx, field, r.Record, i, v); err != nil {
				return nil, err
			}
		}
		if !echoed {
			names = append(names, field.Name)
		}
	}
	return names, nil
}

func (t *table) prepareDelete(_ context.Context, call command.Call) (command.Task, error) {
	id, err := ReadID(call.Input)
	plan := func(ctx context.Context) (change, error) {
		before, err := t.load(ctx, id, toDelete)
		if err != nil {
			return change{}, err
		}
		return change{before: before}, cmp.Or(t.refuseFrozen(before), t.refuseReferenced(ctx, before))
	}
	return command.Task{Preview: t.preview(call, plan, t.WriteGroup), Run: t.run(call, plan)}, err
}

func (t *table) refuseFrozen(r *row) error {
	if t.rules.frozen == nil {
		return nil
	}
	return t.rules.frozen(r)
}

func (t *table) run(call command.Call, plan planner) func(context.Context) (command.Result, error) {
	return func(ctx context.Context) (command.Result, error) {
		c, err := plan(ctx)
		if err == nil {
			err = t.apply(ctx, c)
		}
		if err != nil {
			return command.Result{}, err
		}
		result := command.Result{Writes: []command.Write{c.trace()}}
		if c.after == nil {
			result.Value = map[string]string{"id": c.before.ID}
			return result, nil
		}
		result.Model, result.Records = t.Model, []command.Record{c.after.Record}
		if !call.Caller.Holds(t.ReadGroup) {
			result.Model = t.unreadable
		}
		return result, nil
	}
}

// preview proposes a change to whoever holds group, once a rehearsal has shown that it can succeed.
func (t *table) preview(call command.Call, plan planner, group string) func(context.Context) (*command.Proposal, error) {
	return func(ctx context.Context) (*command.Proposal, error) {
		c, err := plan(ctx)
		if c.before == nil {
			return nil, err
		}
		proposal := &command.Proposal{
			Groups: []string{group, t.ReadGroup}, Model: t.Model, Record: &c.before.Record, RecordID: c.before.ID,
			Version: c.before.revision, Destructive: c.after == nil,
		}
		if t.rules.parts != nil {
			proposal.Parts = t.rules.parts(call.Caller, c.before.ID)
		}
		// A plan that has become a plain edit must still be found stale.
		if approval := describeActions(c, proposal); !approval && c.after != nil && call.Plan == nil {
			return nil, err
		}
		if err == nil {
			err = t.try(ctx, func(ctx context.Context) (bool, error) { return false, t.apply(ctx, c) })
		}
		for _, field := range t.Fields {
			if c.writes(field) && !field.ReadOnly {
				proposal.Changes = append(proposal.Changes, command.Change{Field: field.Name, From: c.before.get(field.Name), To: c.after.get(field.Name)})
			}
		}
		return proposal, err
	}
}

var errUndo = errors.New("undo")

// try runs work, and undoes it unless it asks to be kept.
func (t *table) try(ctx context.Context, work func(context.Context) (keep bool, err error)) error {
	err := t.DB.Write(ctx, func(ctx context.Context) error {
		keep, err := work(ctx)
		if err == nil && !keep {
			return errUndo
		}
		return err
	})
	if errors.Is(err, errUndo) {
		return nil
	}
	return err
}
