package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/pflag"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/internal/project"
	"example.com/mcpconform/harness/internal/snapshot"
)

// expectations reads the project's cases and snapshot, and names the cases' tools for their roles.
func (p *projectFlags) expectations(flags *pflag.FlagSet, secrets *wire.Secrets) (expected harness.Project, err error) {
	if p.file != nil {
		if expected.Cases, err = p.file.Cases(); err != nil {
			return expected, err
		}
	}
	sent := map[string]jsontext.Value{}
	for _, c := range expected.Cases {
		sent[c.Name] = append(c.Arguments.Clone(), c.Answer...)
		if flag := string(c.Role) + "-tool"; c.Role != "" && !flags.Changed(flag) {
			err = errors.Join(err, setQuietly(flags, flag, toolWord(c)))
		}
	}
	hideToolArguments(secrets, &harness.Target{Tools: sent})
	if p.snapshotPath == "" || err != nil {
		return expected, err
	}
	before, err := readSnapshot(p.snapshotPath)
	if errors.Is(err, fs.ErrNotExist) {
		return expected, fmt.Errorf("%w; `mcpconform snapshot` writes it", err)
	}
	if err == nil {
		expected.SnapshotRevision, expected.Compare = before.Revision, comparer(before, secrets)
	}
	return expected, err
}

// toolWord spells a case's tool as --tool takes it.
func toolWord(c harness.Case) string {
	if c.Arguments == nil {
		return c.Tool + "={}"
	}
	return c.Tool + "=" + string(c.Arguments)
}

func readSnapshot(path string) (*snapshot.Snapshot, error) {
	text, err := project.ReadText(path)
	if err != nil {
		return nil, err
	}
	read, err := snapshot.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return read, nil
}

func comparer(before *snapshot.Snapshot, secrets *wire.Secrets) func(context.Context, *mcp.Client) (harness.Changes, error) {
	return func(ctx context.Context, client *mcp.Client) (harness.Changes, error) {
		after, err := snapshot.Take(ctx, client)
		if err != nil {
			return harness.Changes{}, err
		}
		changes := snapshot.DiffLive(before, after, secrets)
		return harness.Changes{
			Breaking:     changes.Of(snapshot.Breaking),
			Unclassified: changes.Of(snapshot.Unclassified),
			Harmless:     changes.Of(snapshot.Reworded, snapshot.Compatible),
		}, nil
	}
}
