package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/value"
)

var comparisons = map[string]string{"gt": " > ", "gte": " >= ", "lt": " < ", "lte": " <= "}

func (b *builder) condition(c condition) (string, error) {
	field, err := b.field(c.Field)
	if err != nil {
		return "", err
	}
	if !slices.Contains(Operators, c.Op) {
		return "", command.BadRequest("unknown operator %.20q: op must be one of %s", c.Op, strings.Join(Operators, ", "))
	}
	test, err := b.test(field, c.Op, c.Value)
	if err != nil {
		return "", command.BadRequest("filter %s on %s.%s: %v", c.Op, b.model.Name, field.Name, err)
	}
	return test, nil
}

func (b *builder) test(field *command.Field, op string, raw jsontext.Value) (string, error) {
	switch {
	case op == "is_null":
		return b.isNull(field, raw)
	case op == "in":
		return b.in(field, raw)
	case op == "contains" && !value.IsText(field.Kind):
		return "", errors.New("only text can be searched")
	case comparisons[op] != "" && (field.Kind == command.Bool || field.Kind == command.Ref):
		return "", fmt.Errorf("a %s has no order", field.Kind)
	}
	given, err := operand(field, raw)
	if err != nil {
		return "", err
	}
	return b.compare(field, op, given), nil
}

func (b *builder) compare(field *command.Field, op string, given jsontext.Value) string {
	switch {
	case op == "contains":
		return b.db.Pick("instr(", "strpos(") + b.folded(field) + ", " + b.args.Add(value.Fold(value.String(given))) + ") > 0"
	case op == "eq" && b.hasIndex(field):
		return b.throughIndex(field, " = "+b.parameter(given))
	case op == "eq":
		return b.exact(field) + " = " + b.parameter(given)
	case op == "ne":
		return b.exact(field) + " IS DISTINCT FROM " + b.parameter(given)
	case field.Kind == command.Select:
		return b.rank(field) + comparisons[op] + b.args.Add(slices.Index(field.Options, value.String(given)))
	default:
		return b.exact(field) + comparisons[op] + b.parameter(given)
	}
}

func (b *builder) parameter(given jsontext.Value) string {
	switch given.Kind() {
	case '"':
		return b.args.Add(value.String(given))
	case '0':
		return b.args.Add(value.Int(given))
	default:
		return b.args.Add(given.Kind() == 't')
	}
}

func (b *builder) isNull(field *command.Field, raw jsontext.Value) (string, error) {
	switch string(raw) {
	case "", "true":
		return b.exact(field) + " IS NULL", nil
	case "false":
		return b.exact(field) + " IS NOT NULL", nil
	}
	return "", errors.New("value must be true or false")
}

// in sends its operands as one JSON array: a full filter has more of them than a statement
// can have parameters.
func (b *builder) in(field *command.Field, raw jsontext.Value) (string, error) {
	var given value.List[jsontext.Value]
	if raw.Kind() != '[' || json.Unmarshal(raw, &given) != nil || len(given) > MaxOperands {
		return "", fmt.Errorf("value must be an array of at most %d values", MaxOperands)
	}
	checked := make([]string, len(given))
	for i, raw := range given {
		one, err := operand(field, raw)
		if err != nil {
			return "", err
		}
		checked[i] = string(one)
	}
	array := b.args.Add("[" + strings.Join(checked, ",") + "]")
	elements := b.db.Pick("json_each("+array+")", "jsonb_array_elements_text("+array+"::jsonb)")
	operands := "SELECT " + b.typed(field.Kind, "value") + " FROM " + elements
	switch {
	case field == idField:
		return "id" + b.among(operands), nil
	case b.hasIndex(field):
		return b.throughIndex(field, b.among(operands)), nil
	}
	return b.exact(field) + " IN (" + operands + ")", nil
}

func operand(field *command.Field, raw jsontext.Value) (jsontext.Value, error) {
	checked, err := value.Check(field, raw)
	switch {
	case err != nil:
		return nil, fmt.Errorf("value %w", err)
	case checked == nil:
		return nil, errors.New("value is required and cannot be null; is_null finds empty fields")
	}
	return checked, nil
}
