package records

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/store"
)

// maxRecordSize bounds a record's stored JSON, which updates could otherwise grow field by field.
const maxRecordSize = 4 << 20

// table is the records of one model.
type table struct {
	*command.Model
	Config
	positions map[string]int
	// unreadable is the model as a caller without its read group sees it: every field denied.
	unreadable *command.Model
	rules      rules
	// emptySize is what a record without values takes in an answer.
	emptySize int
}

func (s *Service) newTable(model *command.Model) *table {
	t := &table{Model: model, Config: s.config, positions: map[string]int{}, unreadable: new(*model)}
	t.unreadable.Fields = nil
	for i, field := range model.Fields {
		t.positions[field.Name] = i
		t.emptySize += len(`,"":null`) + len(field.Name)
		denied := *field
		denied.Group = model.ReadGroup
		t.unreadable.Fields = append(t.unreadable.Fields, &denied)
	}
	return t
}

// row is a record of a table. Its values are in their stored spelling; nil means null.
type row struct {
	command.Record
	table    *table
	revision int64
}

func (t *table) newRow() *row {
	return &row{table: t, Record: command.Record{
		ID:     uuid.Must(uuid.NewV7()).String(),
		Values: make([]jsontext.Value, len(t.Fields)),
	}}
}

// get reads a field. A nil row, the side of a write on which the record does not exist, has none.
func (r *row) get(field string) jsontext.Value {
	if r == nil {
		return nil
	}
	return r.Values[r.table.positions[field]]
}

func (r *row) set(field string, v jsontext.Value) { r.Values[r.table.positions[field]] = v }

// lock is how firmly a transaction holds a row on PostgreSQL. SQLite has one writer anyway.
type lock string

const (
	unlocked lock = ""
	// toReference keeps the row from being deleted, and waits for nobody else.
	toReference lock = " FOR KEY SHARE"
	toChange    lock = " FOR NO KEY UPDATE"
	toDelete    lock = " FOR UPDATE"
)

func (t *table) load(ctx context.Context, id string, held lock) (*row, error) {
	r := &row{table: t, Record: command.Record{ID: id, Values: make([]jsontext.Value, len(t.Fields))}}
	var data []byte
	err := store.ErrNoRows
	if !strings.ContainsRune(id, 0) {
		err = t.DB.QueryRow(ctx, "SELECT revision, data FROM records WHERE model = $1 AND id = $2"+t.DB.Pick("", string(held)),
			t.Name, id).Scan(&r.revision, &data)
	}
	if store.IsMissing(err) {
		return nil, command.BadRequest("no %s %.64s", t.Name, id)
	}
	if err != nil {
		return nil, err
	}
	t.split(data, &r.Record)
	return r, nil
}

func (t *table) insert(ctx context.Context, rows ...*row) error {
	args := store.Args{t.Name}
	tuples := make([]string, len(rows))
	for i, r := range rows {
		data, folded := t.join(r.Record)
		tuples[i] = "($1, 1, " + args.Add(r.ID, data, folded) + ")"
	}
	_, err := t.DB.Exec(ctx, "INSERT INTO records (model, revision, id, data, folded) VALUES "+strings.Join(tuples, ", "), args...)
	return err
}

func (t *table) save(ctx context.Context, r *row) error {
	data, folded := t.join(r.Record)
	_, err := t.DB.Exec(ctx, "UPDATE records SET revision = revision + 1, data = $3, folded = $4 WHERE model = $1 AND id = $2",
		t.Name, r.ID, data, folded)
	return err
}

func (t *table) remove(ctx context.Context, r *row) error {
	_, err := t.DB.Exec(ctx, "DELETE FROM records WHERE model = $1 AND id = $2", t.Name, r.ID)
	return err
}
