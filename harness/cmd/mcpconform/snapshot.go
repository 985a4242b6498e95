package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/snapshot"
)

func snapshotCommand() *cobra.Command {
	var l lookup
	var output string
	var revisions []string
	cmd := &cobra.Command{
		Use:   "snapshot [--url URL | -- COMMAND...]",
		Short: "Record a server's capabilities, tools, prompts and resource templates",
		Long: "Writes what a server offers as JSON that changes only where the server does. It calls no tool.\n" +
			"`mcpconform diff` compares two snapshots, and `mcpconform run --snapshot` compares one with the server.",
		Example: "  mcpconform snapshot --output before.json -- node server.js",
	}
	l.register(cmd)
	l.foreign.project.registerFile(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `file`, or with - to stdout (default: the project's snapshot, else stdout)")
	cmd.Flags().StringSliceVar(&revisions, "revision", nil, "ask in the revision of this `date` (default: 2025-11-25, or the nearest that the server speaks)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := l.choose(cmd, args)
		if err != nil {
			return err
		}
		if l.revisions, err = parseRevisions(revisions); err != nil {
			return err
		}
		if file := l.foreign.project.file; file != nil && output == "" {
			named := runCommand().Flags().Lookup("snapshot")
			if err := file.Apply(named); err != nil {
				return err
			}
			output = named.Value.String()
		}
		return l.writeSnapshot(cmd, output)
	}
	return cmd
}

func (l *lookup) writeSnapshot(cmd *cobra.Command, path string) error {
	toFile := path != "" && path != "-"
	if toFile {
		if err := checkWritable(path); err != nil {
			return fmt.Errorf("--output: %w", err)
		}
	}
	var taken *snapshot.Snapshot
	err := l.connected(cmd, func(ctx context.Context, client *mcp.Client) (err error) {
		taken, err = snapshot.Take(ctx, client)
		return err
	})
	if err != nil {
		return err
	}
	taken.Hide(&l.log.Secrets)
	text, err := taken.Encode()
	if err != nil {
		return err
	}
	if bytes.Contains(text, []byte(snapshot.Mark)) {
		fmt.Fprintln(cmd.ErrOrStderr(), "mcpconform: the server's lists repeat a value that may be secret; the snapshot has", snapshot.Mark, "in its place")
	}
	if !toFile {
		_, err = cmd.OutOrStdout().Write(text)
		return err
	}
	if err := os.WriteFile(path, text, 0o666); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s in %s: tools %d, prompts %d, resource templates %d\n",
		path, taken.Revision, len(taken.Tools), len(taken.Prompts), len(taken.Templates))
	return nil
}

func diffCommand() *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Sort the changes between two snapshots into breaking, reworded and compatible",
		Long: "Compares two files that `mcpconform snapshot` wrote. Changes that cannot be classified are listed apart.\n\n" +
			"Exit status: 1 for a breaking change, 2 for bad usage, and otherwise 0.",
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, paths []string) error {
			before, err := readSnapshot(paths[0])
			if err != nil {
				return err
			}
			after, err := readSnapshot(paths[1])
			if err != nil {
				return err
			}
			changes := snapshot.Diff(before, after)
			writeChanges(cmd.OutOrStdout(), changes)
			if changes.Of(snapshot.Breaking) != nil || (strict && changes.Of(snapshot.Unclassified) != nil) {
				return exitStatus(1)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "exit 1 also for a change that cannot be classified")
	return cmd
}

func writeChanges(out io.Writer, changes snapshot.Changes) {
	var counts []string
	for kind := snapshot.Breaking; kind <= snapshot.Compatible; kind++ {
		sentences := changes.Of(kind)
		if counts = append(counts, fmt.Sprint(len(sentences), " ", strings.ToLower(kind.String()))); sentences != nil {
			fmt.Fprintf(out, "%s\n  %s\n\n", kind, strings.Join(sentences, "\n  "))
		}
	}
	fmt.Fprintln(out, strings.Join(counts, ", "))
}
