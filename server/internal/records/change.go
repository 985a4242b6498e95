package records

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/manifest"
	"example.com/mcpconform/server/internal/value"
)

// change is one write to one record. before is nil when it creates, after when it deletes.
type change struct {
	before, after *row
	given         fields
	// guessed names the fields where an agent put anything but their own masks.
	guessed []string
	actions []*command.Action
	// related collects the other records that settling changes. Whoever applies the change saves them.
	related related
}

// related are locked and changed records, by id. A batch saves each once: PostgreSQL keeps every
// version of a row until the commit, and passes them all whenever it looks the row up.
type related map[string]*row

func (r related) save(ctx context.Context) error {
	for _, changed := range r {
		if err := changed.table.save(ctx, changed); err != nil {
			return err
		}
	}
	return nil
}

// rules are what a built-in model adds to its manifest.
type rules struct {
	// frozen refuses to update or delete a record.
	frozen func(r *row) error
	// settle computes fields and checks assertions. If it refuses a new record, it has
	// written nothing.
	settle func(ctx context.Context, c change) error
	// parts names the records whose changes count as changes of the one with that id.
	parts func(caller command.Caller, id string) *command.Parts
}

func (t *table) creation(given fields) change {
	c := change{after: t.newRow(), given: given}
	for i, field := range t.Fields {
		c.after.Values[i] = given[field.Name]
		if manifest.Governed(t.Model, field) {
			c.after.Values[i] = value.OfString(field.Options[0])
		}
	}
	return c
}

func edit(before *row, given fields) change {
	after := *before
	after.Values = slices.Clone(before.Values)
	for name, v := range given {
		after.set(name, v)
	}
	return change{before: before, after: &after, given: given}
}

func (c change) target() *row { return cmp.Or(c.after, c.before) }

func (c change) alters(field *command.Field) bool {
	return !bytes.Equal(c.before.get(field.Name), c.after.get(field.Name))
}

// writes also counts a field that was given its old value: if logs and plans told the two
// apart, they would confirm a guess at a masked one.
func (c change) writes(field *command.Field) bool {
	_, given := c.given[field.Name]
	return c.after != nil && (given || c.alters(field))
}

func (c change) runs(action string) bool {
	return slices.ContainsFunc(c.actions, func(a *command.Action) bool { return a.Name == action })
}

func (c change) trace() command.Write {
	write := command.Write{RecordID: c.target().ID}
	for _, field := range c.target().table.Fields {
		if c.writes(field) {
			write.Fields = append(write.Fields, field.Name)
		}
	}
	return write
}

// apply writes a change, and what follows from it for other records.
func (t *table) apply(ctx context.Context, c change) error {
	c.related = related{}
	if err := t.write(ctx, c); err != nil {
		return err
	}
	return c.related.save(ctx)
}

// write is apply but for saving c.related. A refused creation leaves nothing behind, so that a
// batch needs no savepoint for each row.
func (t *table) write(ctx context.Context, c change) error {
	if err := checkSize(c.target().Record); err != nil {
		return err
	}
	if err := t.holdTargets(ctx, c); err != nil {
		return err
	}
	if t.rules.settle != nil {
		if err := t.rules.settle(ctx, c); err != nil {
			return err
		}
	}
	if err := t.claimUniques(ctx, c); err != nil {
		return err
	}
	if err := t.noteReferences(ctx, c); err != nil {
		return err
	}
	switch {
	case c.before == nil:
		return t.insert(ctx, c.after)
	case c.after == nil:
		return t.remove(ctx, c.before)
	default:
		c.renewEditions()
		return t.save(ctx, c.after)
	}
}

// renewEditions retires the masks of the personal fields that are rewritten. A right guess
// retires one as a wrong guess does, or the mask in the answer would tell the two apart.
func (c change) renewEditions() {
	c.after.Editions = make([]jsontext.Value, len(c.after.Values))
	copy(c.after.Editions, c.before.Editions)
	for i, field := range c.after.table.Fields {
		if field.PersonalData && (c.alters(field) || slices.Contains(c.guessed, field.Name)) {
			c.after.Editions[i] = strconv.AppendInt(nil, c.before.revision+1, 10)
		}
	}
}

func checkSize(record command.Record) error {
	if record.Size() > maxRecordSize {
		return command.BadRequest("a record holds at most %d MiB", maxRecordSize>>20)
	}
	return nil
}
