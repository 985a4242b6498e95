package records

import (
	"context"
	"slices"
	"strings"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/manifest"
	"example.com/mcpconform/server/internal/value"
)

func (t *table) prepareAction(action *command.Action) func(context.Context, command.Call) (command.Task, error) {
	given := fields{}
	if action.Field != "" {
		given[action.Field] = value.OfString(action.To)
	}
	return func(_ context.Context, call command.Call) (command.Task, error) {
		id, err := ReadID(call.Input)
		plan := func(ctx context.Context) (change, error) {
			before, err := t.load(ctx, id, toChange)
			if err != nil {
				return change{}, err
			}
			c := edit(before, given)
			c.actions = []*command.Action{action}
			if !startsFrom(action, before) {
				return c, command.BadRequest("%s.%s needs %s to be %s%s",
					t.Name, action.Name, action.Field, action.From, t.currentState(call, before, action.Field))
			}
			return c, nil
		}
		task := command.Task{Run: t.run(call, plan)}
		if action.Approval {
			task.Preview = t.preview(call, plan, action.Group)
		}
		return task, err
	}
}

func startsFrom(action *command.Action, r *row) bool {
	return action.From == "" || action.From == value.String(r.get(action.Field))
}

// readsInClear reports whether an error may show the caller a field's value.
func (t *table) readsInClear(caller command.Caller, field string) bool {
	return caller.Holds(t.ReadGroup) && t.Field(field).AccessFor(caller) == command.Clear
}

func (t *table) currentState(call command.Call, r *row, field string) string {
	if !t.readsInClear(call.Caller, field) {
		return ""
	}
	return ", but it is " + value.String(r.get(field))
}

// transitions finds the action behind each governed field that an update moves.
func (t *table) transitions(call command.Call, c change) ([]*command.Action, error) {
	var actions []*command.Action
	for _, field := range t.Fields {
		if !manifest.Governed(t.Model, field) || !c.alters(field) {
			continue
		}
		open := slices.DeleteFunc(slices.Clone(t.Actions), func(a *command.Action) bool {
			return a.Field != field.Name || !startsFrom(a, c.before) || !call.Caller.Holds(a.Group) || !author(call).Holds(a.Group)
		})
		wanted := value.String(c.after.get(field.Name))
		i := slices.IndexFunc(open, func(a *command.Action) bool { return a.To == wanted })
		if i < 0 {
			return nil, t.unreachable(call, c.before, field, open)
		}
		actions = append(actions, open[i])
	}
	return actions, nil
}

func (t *table) unreachable(call command.Call, r *row, field *command.Field, open []*command.Action) error {
	const refusal = "%s.%s moves only through actions, and none of yours leads there"
	if !t.readsInClear(call.Caller, field.Name) {
		return command.BadRequest(refusal, t.Name, field.Name)
	}
	state := value.String(r.get(field.Name))
	var reachable []string
	for _, action := range open {
		if action.To != state {
			reachable = append(reachable, action.To)
		}
	}
	if reachable == nil {
		reachable = []string{"no other state"}
	}
	return command.BadRequest(refusal+": from %s you can reach %s", t.Name, field.Name, state, strings.Join(reachable, ", "))
}

func (t *table) mayNeedApproval(given fields) bool {
	return slices.ContainsFunc(t.Actions, func(a *command.Action) bool {
		return a.Approval && a.Field != "" && value.String(given[a.Field]) == a.To
	})
}

// describeActions adds the change's actions to proposal, and reports whether one needs approval.
func describeActions(c change, proposal *command.Proposal) (approval bool) {
	var effects []string
	for _, action := range c.actions {
		proposal.Groups, effects = append(proposal.Groups, action.Group), append(effects, action.Description)
		reversible := false
		if !destroys(action) {
			step := new(*action)
			step.From = value.String(c.before.get(action.Field))
			reversible = c.before.table.leads(step.Field, step.To, step.From)
			if action.Approval && !approval {
				proposal.Transition = step
			}
		}
		approval, proposal.Destructive = approval || action.Approval, proposal.Destructive || !reversible
	}
	proposal.Effect = strings.Join(effects, " ")
	slices.Sort(proposal.Groups)
	proposal.Groups = slices.Compact(proposal.Groups)
	return approval
}

// leads reports whether any series of actions moves field from one option to another.
func (t *table) leads(field, from, to string) bool {
	reached := []string{from}
	for i := 0; i < len(reached); i++ {
		for _, a := range t.Actions {
			if a.Field == field && (a.From == "" || a.From == reached[i]) && !slices.Contains(reached, a.To) {
				reached = append(reached, a.To)
			}
		}
	}
	return slices.Contains(reached, to)
}

// destroys recognises party.erase, the one action that moves no state.
func destroys(action *command.Action) bool { return action.Field == "" }

func erase(_ context.Context, c change) error {
	if c.runs("erase") {
		for i := range c.after.Values {
			c.after.Values[i] = value.OfString(command.Erased)
		}
	}
	return nil
}
