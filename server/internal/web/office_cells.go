package web

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/value"
)

// cell is one value as a page shows it. Empty text is an unset field.
type cell struct {
	Label, Text, Link string
	Kind              command.Kind
}

func isNumeric(kind command.Kind) bool { return kind == command.Number || kind == command.Money }

func (c cell) Numeric() bool { return isNumeric(c.Kind) }

func fieldLabel(field *command.Field) string {
	suffix := map[command.Kind]string{command.Money: "_minor", command.Ref: "_id"}[field.Kind]
	return label(strings.TrimSuffix(field.Name, suffix))
}

func (rd *reader) cell(model *readable, rec record, field *command.Field) cell {
	c := cell{Label: fieldLabel(field), Text: plain(rec[field.Name]), Kind: field.Kind}
	switch {
	case c.Text == "":
	case field.Kind == command.Money:
		c.Text = formatMoney(value.Int(rec[field.Name]), rd.currency(model, rec))
	case field.Kind == command.Select:
		c.Text = label(c.Text)
	case field.Kind == command.Date:
		c.Text = reformat(c.Text, time.DateOnly, formatDate)
	case field.Kind == command.DateTime:
		c.Text = reformat(c.Text, time.RFC3339, formatDateTime)
	case field.Kind == command.Ref:
		if to, target := rd.referred(rec, field); target != nil {
			c.Text, c.Link = rd.title(to, target), to.path(target.id())
		}
	}
	return c
}

func reformat(text, layout string, format func(time.Time) string) string {
	at, err := time.Parse(layout, text)
	if err != nil {
		return text
	}
	return format(at)
}

func (rd *reader) cells(model *readable, rec record, fields []*command.Field) []cell {
	cells := make([]cell, len(fields))
	for i, field := range fields {
		cells[i] = rd.cell(model, rec, field)
	}
	return cells
}

// currency is a record's field of that name or, if it has none, that of a record it must refer to.
func (rd *reader) currency(model *readable, rec record) string {
	const name = "currency"
	if model.Field(name) != nil {
		return plain(rec[name])
	}
	for _, field := range model.Fields {
		if _, whole := rd.referred(rec, field); field.Required && whole[name] != nil {
			return plain(whole[name])
		}
	}
	return ""
}

// titleField is the first text that is required, a number that the server assigns, or a description. It may be nil.
func (m *readable) titleField() *command.Field {
	for _, f := range m.Fields {
		if f.Kind == command.Text && (f.Required || f.ReadOnly) {
			return f
		}
	}
	if f := m.Field("description"); f != nil && f.Kind == command.Text {
		return f
	}
	return nil
}

func (m *readable) ownName(rec record) string {
	if f := m.titleField(); f != nil {
		return abridge(strings.TrimSpace(plain(rec[f.Name])))
	}
	return ""
}

// name is a record's title field. Where that is empty, as on a draft invoice, a record with a
// total goes by whom it concerns and by that total. Any other has no name.
func (rd *reader) name(model *readable, rec record) string {
	total := slices.IndexFunc(model.Fields, func(f *command.Field) bool { return f.Kind == command.Money && f.ReadOnly })
	if own := model.ownName(rec); own != "" || total < 0 {
		return own
	}
	amount := rd.cell(model, rec, model.Fields[total]).Text
	for _, field := range model.Fields {
		if to, target := rd.referred(rec, field); target != nil && to.ownName(target) != "" {
			return to.ownName(target) + ", " + amount
		}
	}
	return amount
}

func (rd *reader) title(model *readable, rec record) string {
	return cmp.Or(rd.name(model, rec), model.Label+" "+shortID(rec.id()))
}
