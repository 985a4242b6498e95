package records_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/fixtures"
	"example.com/mcpconform/server/internal/command"
	"example.com/mcpconform/server/internal/limits"
	"example.com/mcpconform/server/internal/manifest"
	"example.com/mcpconform/server/internal/records"
	"example.com/mcpconform/server/internal/secret"
	"example.com/mcpconform/server/internal/store"
)

// fleet runs the commands of one model, mostly the sample's vehicles, without a dispatcher.
type fleet struct {
	db       *store.DB
	model    *command.Model
	commands map[string]*command.Command
}

func openFleet(tb testing.TB, db *store.DB) fleet {
	tb.Helper()
	m, err := manifest.Parse(fixtures.Fleet)
	if err != nil {
		tb.Fatal(err)
	}
	return openModel(tb, db, m.Models[0])
}

func openBuiltIn(tb testing.TB, db *store.DB, name string) fleet {
	tb.Helper()
	for _, m := range manifest.BuiltIn() {
		if model := m.Model(name); model != nil {
			return openModel(tb, db, model)
		}
	}
	tb.Fatalf("no model %s", name)
	return fleet{}
}

func openModel(tb testing.TB, db *store.DB, model *command.Model) fleet {
	tb.Helper()
	key, err := secret.ParseKey(secret.New(""))
	if err != nil {
		tb.Fatal(err)
	}
	f := fleet{db: db, model: model, commands: map[string]*command.Command{}}
	for _, c := range records.New(records.Config{DB: db, Key: key, Now: time.Now, Limiter: limits.New(db, time.Now)}).Commands(f.model, 1) {
		f.commands[strings.TrimPrefix(c.ID, f.model.Name+".")] = c
	}
	return f
}

func (f fleet) call(ctx context.Context, name string, input jsontext.Value) (result command.Result, err error) {
	task, err := f.commands[name].Prepare(ctx, command.Call{
		Caller: command.OperatorCaller(0), Input: input,
		Unmask: func(context.Context, *command.Field, jsontext.Value) (jsontext.Value, error) { return nil, nil },
	})
	switch {
	case err != nil:
		return result, err
	case f.commands[name].ReadOnly:
		return task.Run(ctx)
	}
	err = f.db.Write(ctx, func(ctx context.Context) (err error) {
		result, err = task.Run(ctx)
		return err
	})
	return result, err
}

func (f fleet) must(tb testing.TB, name string, input any) command.Result {
	tb.Helper()
	encoded, err := json.Marshal(input, json.Deterministic(true))
	if err != nil {
		tb.Fatal(err)
	}
	result, err := f.call(tb.Context(), name, encoded)
	if err != nil {
		tb.Fatalf("%s %.500s: %v", name, encoded, err)
	}
	return result
}

type object = map[string]any
