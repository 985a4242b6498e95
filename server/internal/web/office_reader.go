package web

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/value"
)

// record holds the fields that the visitor may read.
type record map[string]jsontext.Value

func (r record) id() string { return plain(r["id"]) }

// search is the input of a model's search.
type search struct {
	Filter []condition `json:"filter"`
	Order  []ordering  `json:"order"`
	paging
}

type condition struct {
	Field string         `json:"field"`
	Op    string         `json:"op"`
	Value jsontext.Value `json:"value"`
}

type ordering struct {
	Field string `json:"field"`
	Dir   string `json:"dir"`
}

func where(field, op, text string) condition { return condition{field, op, value.OfString(text)} }

// readable is a model that the visitor can read, without the fields that they cannot.
type readable struct {
	command.Model
	Label, Module string
}

func (m *readable) path(id string) string { return recordsPath + "/" + m.Name + "/" + id }

// reader fetches the records of one page, as its visitor.
type reader struct {
	office  *office
	request *request
	models  []*readable
	// known holds what was fetched by id. A record that does not exist is nil.
	known map[string]record
}

func (o *office) reader(r *request) (*reader, error) {
	view, err := o.dispatcher.View(r.Context(), r.Caller)
	if err != nil {
		return nil, err
	}
	rd := &reader{office: o, request: r, known: map[string]record{}}
	for _, module := range view.Modules {
		for _, model := range module.Models {
			if view.Command(model.Name+".search") == nil {
				continue
			}
			m := &readable{*model, label(model.Name), module.Name}
			m.Fields = slices.DeleteFunc(slices.Clone(m.Fields), func(f *command.Field) bool { return f.AccessFor(r.Caller) != command.Clear })
			rd.models = append(rd.models, m)
		}
	}
	return rd, nil
}

// model returns nil for one that the visitor cannot read.
func (rd *reader) model(name string) *readable {
	if i := slices.IndexFunc(rd.models, func(m *readable) bool { return m.Name == name }); i >= 0 {
		return rd.models[i]
	}
	return nil
}

// referenceDepth reaches from an invoice's line to the invoice, and on to the customer who names it.
const referenceDepth = 2

func (rd *reader) search(model *readable, query search) (found[record], error) {
	page, err := ask[found[record]](rd.office, rd.request, model.Name+".search", query)
	if err != nil {
		return page, err
	}
	return page, rd.follow(model, page.Rows, referenceDepth)
}

// fetch makes records known, and those that they refer to, down to depth.
func (rd *reader) fetch(model *readable, ids []string, depth int) error {
	var wanted []string
	for _, id := range ids {
		if _, asked := rd.known[id]; !asked && id != "" {
			rd.known[id], wanted = nil, append(wanted, id)
		}
	}
	for batch := range slices.Chunk(wanted, rowsPerPage) {
		operands, err := json.Marshal(batch)
		if err != nil {
			return err
		}
		query := search{Filter: []condition{{"id", "in", operands}}, paging: paging{Limit: rowsPerPage}}
		records, err := ask[[]record](rd.office, rd.request, model.Name+".list", query)
		if err != nil {
			return err
		}
		for _, rec := range records {
			rd.known[rec.id()] = rec
		}
		if err := rd.follow(model, records, depth); err != nil {
			return err
		}
	}
	return nil
}

// follow fetches what records refer to, as far as the visitor may read it.
func (rd *reader) follow(model *readable, records []record, depth int) error {
	for _, field := range model.Fields {
		to := rd.model(field.To)
		if to == nil || depth == 0 {
			continue
		}
		ids := make([]string, len(records))
		for i, rec := range records {
			ids[i] = plain(rec[field.Name])
		}
		if err := rd.fetch(to, ids, depth-1); err != nil {
			return err
		}
	}
	return nil
}

// referred returns the known record that a field points at, or nil.
func (rd *reader) referred(rec record, field *command.Field) (*readable, record) {
	to := rd.model(field.To)
	if to == nil {
		return nil, nil
	}
	return to, rd.known[plain(rec[field.Name])]
}
