package records

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/manifest"
	"example.com/mcpconform/server/internal/query"
	"example.com/mcpconform/server/internal/value"
)

// fields are values by the name of their field. Once checked, nil means null.
type fields map[string]jsontext.Value

// ReadID reads an input that names one target and nothing else.
func ReadID(input jsontext.Value) (string, error) {
	target, err := command.Decode[struct {
		ID string `json:"id"`
	}](input)
	if err == nil && target.ID == "" {
		err = command.BadRequest("id is required")
	}
	return target.ID, err
}

// author is whoever chose the input: under a plan, its proposer rather than its decider.
func author(call command.Call) command.Caller {
	if call.Plan != nil {
		return call.Plan.Proposer
	}
	return call.Caller
}

// writable returns the fields that caller can give values to.
func writable(model *command.Model, caller command.Caller) []*command.Field {
	return slices.DeleteFunc(slices.Clone(model.Fields), func(field *command.Field) bool {
		return field.ReadOnly || field.AccessFor(caller) == command.Denied
	})
}

func writableField(model *command.Model, caller command.Caller, name string) (*command.Field, error) {
	field := model.Field(name)
	switch {
	case name == "id":
		return nil, command.BadRequest("%s.id is assigned by the server", model.Name)
	case field == nil || field.AccessFor(caller) == command.Denied:
		return nil, query.UnknownField(model, name)
	case field.ReadOnly:
		return nil, command.BadRequest("%s.%s is read-only", model.Name, name)
	}
	return field, nil
}

// check restores the mask tokens in sent, and returns its values as they are stored. A field that
// takes no foreign mask, and was sent a mask, is left out and named in kept.
func (t *table) check(ctx context.Context, call command.Call, sent fields) (checked fields, kept []string, err error) {
	checked = make(fields, len(sent))
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		field, err := writableField(t.Model, author(call), name)
		if err != nil {
			return nil, nil, err
		}
		v, err := call.Unmask(ctx, field, sent[name])
		switch {
		case err != nil:
			return nil, nil, err
		case v == nil:
			v = sent[name]
		case t.takesNoForeignMask(field):
			kept = append(kept, name)
			continue
		}
		if checked[name], err = t.checkValue(field, v); err != nil {
			return nil, nil, err
		}
	}
	return checked, kept, nil
}

// takesNoForeignMask is true where a written value is compared with others that an agent can choose,
// so that a clash, or a transition, would confirm a guess at what is behind the mask.
func (t *table) takesNoForeignMask(field *command.Field) bool {
	return field.Unique || manifest.Governed(t.Model, field)
}

func (t *table) refuseForeignMask(field string) error {
	refusal := command.BadRequest("%s.%s takes no mask but the one that it now shows, since the outcome would reveal the value", t.Name, field)
	refusal.Hint = "Leave the field out, or ask a person to copy the value."
	return refusal
}

func (t *table) checkValue(field *command.Field, raw jsontext.Value) (jsontext.Value, error) {
	checked, err := value.Check(field, raw)
	if err != nil {
		return nil, t.refuseValue(field, err)
	}
	blank := checked == nil || checked.Kind() == '"' && strings.TrimSpace(value.String(checked)) == ""
	if field.Required && blank {
		return nil, t.missing(field)
	}
	return checked, nil
}

func (t *table) refuseValue(field *command.Field, cause error) error {
	return command.BadRequest("%s.%s %v", t.Name, field.Name, cause)
}

func (t *table) missing(field *command.Field) error {
	return command.BadRequest("%s.%s is required", t.Name, field.Name)
}

// readNew reads the fields of a record to be created.
func (t *table) readNew(ctx context.Context, call command.Call, input jsontext.Value) (fields, error) {
	sent, err := command.Decode[fields](input)
	if err != nil {
		return nil, err
	}
	given, kept, err := t.check(ctx, call, sent)
	if err != nil {
		return nil, err
	}
	if kept != nil {
		return nil, t.refuseForeignMask(kept[0])
	}
	return given, t.checkNew(given)
}

// checkNew refuses checked values that no new record can have.
func (t *table) checkNew(given fields) error {
	for _, field := range t.Fields {
		v := given[field.Name]
		if manifest.Governed(t.Model, field) {
			if v != nil && value.String(v) != field.Options[0] {
				return command.BadRequest("%s.%s starts at %s: create the record, then run an action", t.Name, field.Name, field.Options[0])
			}
		} else if field.Required && v == nil {
			return t.missing(field)
		}
	}
	return nil
}
