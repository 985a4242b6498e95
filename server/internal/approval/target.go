package approval

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
)

// maxTarget bounds the copy that a plan keeps of its record and that record's parts.
const maxTarget = 1 << 20

// values are a record's fields by name, since a module's upgrade may move them. Null ones are absent.
type values map[string]jsontext.Value

// target is a plan's record and its parts, by id.
type target map[string]values

// drift is one record that differs from what it was when the plan was proposed. Before is absent
// for one that was added, and After for one that was removed.
type drift struct {
	Model    string `json:"model"`
	RecordID string `json:"record_id"`
	Before   values `json:"before,omitzero"`
	After    values `json:"after,omitzero"`
}

// readTarget returns nil where there is no record, or too much of it to keep.
func readTarget(ctx context.Context, proposal *command.Proposal) (target, error) {
	if proposal.Record == nil {
		return nil, nil
	}
	read := target{proposal.Record.ID: valuesOf(proposal.Model, *proposal.Record)}
	if proposal.Parts == nil {
		return read, nil
	}
	parts, whole, err := proposal.Parts.Read(ctx)
	if err != nil || !whole {
		return nil, err
	}
	for _, part := range parts {
		read[part.ID] = valuesOf(proposal.Parts.Model, part)
	}
	return read, nil
}

func valuesOf(model *command.Model, record command.Record) values {
	named := values{}
	for i, field := range model.Fields {
		if record.Values[i] != nil {
			named[field.Name] = record.Values[i]
		}
	}
	return named
}

// sealTarget returns what a new plan keeps to tell later what has changed, or nil.
func (p *Plans) sealTarget(ctx context.Context, id string, proposal *command.Proposal) ([]byte, error) {
	read, err := readTarget(ctx, proposal)
	if read == nil {
		return nil, err
	}
	encoded, err := json.Marshal(read, jsontext.PreserveRawStrings(true))
	if err != nil || len(encoded) > maxTarget {
		return nil, err
	}
	return p.Key.Seal(targetAt(id), encoded), nil
}

// drifts compares a plan's target with its copy. It returns nil if there is no copy to compare.
func (p *Plans) drifts(ctx context.Context, who viewer, id string, proposal *command.Proposal) ([]drift, error) {
	var sealed []byte
	if err := p.DB.QueryRow(ctx, "SELECT sealed_target FROM plans WHERE id = $1", id).Scan(&sealed); err != nil || len(sealed) == 0 {
		return nil, err
	}
	encoded, err := p.Key.Open(targetAt(id), sealed)
	if err != nil {
		return nil, err
	}
	var then target
	if err := json.Unmarshal(encoded, &then); err != nil {
		return nil, err
	}
	now, err := readTarget(ctx, proposal)
	if now == nil {
		return nil, err
	}
	both := maps.Clone(then)
	maps.Copy(both, now)
	found := []drift{}
	for _, id := range slices.Sorted(maps.Keys(both)) {
		model := proposal.Model
		if id != proposal.Record.ID {
			model = proposal.Parts.Model
		}
		before, after := then[id].readable(who, model), now[id].readable(who, model)
		before.forgetErased(after)
		if (before == nil) != (after == nil) || !maps.EqualFunc(before, after, sameValue) {
			found = append(found, drift{Model: model.Name, RecordID: id, Before: before, After: after})
		}
	}
	return found, nil
}

func sameValue(a, b jsontext.Value) bool { return bytes.Equal(a, b) }

func (v values) readable(who viewer, model *command.Model) values {
	kept := maps.Clone(v)
	maps.DeleteFunc(kept, func(name string, _ jsontext.Value) bool {
		return model.Field(name).AccessFor(who.Caller) != command.Clear
	})
	return kept
}

// forgetErased keeps a plan's copy from showing personal data that has been erased since.
func (v values) forgetErased(now values) {
	maps.DeleteFunc(v, func(name string, was jsontext.Value) bool {
		return string(now[name]) == `"`+command.Erased+`"` && !sameValue(was, now[name])
	})
}
