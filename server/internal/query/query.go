// Package query turns the input of list and search into SQL over the records table that
// answers alike on SQLite and PostgreSQL.
package query

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/store"
	"example.com/mcpconform/server/internal/value"
)

// The limits of a query.
const (
	MaxConditions = 50
	MaxOperands   = 1000
	MaxOrderKeys  = 5
	MaxLimit      = 5000
	DefaultLimit  = 100
)

// maxPlainOffset skips rows for about as long as it takes to answer with DefaultLimit of them.
const maxPlainOffset = 1000

// Operators are all that a condition can use.
var Operators = []string{"eq", "ne", "in", "contains", "gt", "gte", "lt", "lte", "is_null"}

type request struct {
	Filter value.List[condition] `json:"filter"`
	Order  value.List[orderKey]  `json:"order"`
	Limit  *int64                `json:"limit"`
	Offset int64                 `json:"offset"`
}

type condition struct {
	Field string         `json:"field"`
	Op    string         `json:"op"`
	Value jsontext.Value `json:"value"`
}

type orderKey struct {
	Field string `json:"field"`
	Dir   string `json:"dir"`
}

// Statement is SQL with its parameters.
type Statement struct {
	Text string
	Args []any
}

// Query is a checked request for records of one model.
type Query struct {
	// Page selects id and data. It asks for one row beyond Limit, to learn whether more remain.
	Page  Statement
	Limit int
	// Plain is set without a filter, an order, a long page and a long offset: Page then reads few rows, by the primary key.
	Plain bool
	// Count counts all matches.
	Count Statement
}

// Parse checks input against what caller reads of model in clear.
func Parse(db *store.DB, model *command.Model, caller command.Caller, input jsontext.Value) (Query, error) {
	asked, err := command.Decode[request](input)
	if err != nil {
		return Query{}, err
	}
	if asked.Limit == nil {
		asked.Limit = new(int64(DefaultLimit))
	}
	if err := asked.checkLimits(); err != nil {
		return Query{}, err
	}
	b := builder{db: db, model: model, caller: caller, args: store.Args{model.Name}}
	tests := []string{"model = $1"}
	for _, c := range asked.Filter {
		test, err := b.condition(c)
		if err != nil {
			return Query{}, err
		}
		tests = append(tests, test)
	}
	from := " FROM records WHERE " + strings.Join(tests, " AND ")
	count := Statement{"SELECT COUNT(*)" + from, slices.Clip(b.args)}
	order, err := b.order(asked.Order)
	if err != nil {
		return Query{}, err
	}
	page := "SELECT id, data" + from + " ORDER BY " + order + " LIMIT " + b.args.Add(*asked.Limit+1) + " OFFSET " + b.args.Add(asked.Offset)
	plain := len(asked.Filter)+len(asked.Order) == 0 && *asked.Limit <= DefaultLimit && asked.Offset <= maxPlainOffset
	return Query{Page: Statement{page, b.args}, Limit: int(*asked.Limit), Plain: plain, Count: count}, nil
}

func (r request) checkLimits() error {
	switch {
	case len(r.Filter) > MaxConditions:
		return command.BadRequest("filter takes at most %d conditions", MaxConditions)
	case len(r.Order) > MaxOrderKeys:
		return command.BadRequest("order takes at most %d keys", MaxOrderKeys)
	case *r.Limit < 1 || *r.Limit > MaxLimit:
		return command.BadRequest("limit must be between 1 and %d", MaxLimit)
	case r.Offset < 0:
		return command.BadRequest("offset must be 0 or more")
	}
	return nil
}

// idField lets the id be filtered and ordered like text.
var idField = &command.Field{Name: "id", Kind: command.Text}

// Fields returns what caller can filter and order by. A masked field is not among them:
// matching rows would give its value away.
func Fields(model *command.Model, caller command.Caller) []*command.Field {
	fields := []*command.Field{idField}
	for _, field := range model.Fields {
		if field.AccessFor(caller) == command.Clear {
			fields = append(fields, field)
		}
	}
	return fields
}

// UnknownField answers alike for a field that does not exist and one that the caller may not use.
func UnknownField(model *command.Model, name string) error {
	return command.BadRequest("unknown field %s.%.64s", model.Name, name)
}

type builder struct {
	db     *store.DB
	model  *command.Model
	caller command.Caller
	args   store.Args
}

func (b *builder) field(name string) (*command.Field, error) {
	if name == "" {
		return nil, command.BadRequest("each entry of filter and order needs a field")
	}
	for _, field := range Fields(b.model, b.caller) {
		if field.Name == name {
			return field, nil
		}
	}
	return nil, UnknownField(b.model, name)
}

func (b *builder) order(keys []orderKey) (string, error) {
	var terms []string
	for _, key := range keys {
		field, err := b.field(key.Field)
		if err != nil {
			return "", err
		}
		if key.Dir != "" && key.Dir != "asc" && key.Dir != "desc" {
			return "", command.BadRequest("dir must be asc or desc")
		}
		term := b.rank(field) + " " + key.Dir
		// An id is never null, and NULLS LAST would keep the primary key from serving the order.
		if field != idField {
			term += " NULLS LAST"
		}
		terms = append(terms, term)
	}
	if !slices.ContainsFunc(keys, func(key orderKey) bool { return key.Field == "id" }) {
		terms = append(terms, "id")
	}
	return strings.Join(terms, ", "), nil
}
