// Command targets has `mcpconform run` check third-party servers, and compares its verdicts with
// those that were confirmed on the wire. ci/targets/run installs the servers and builds it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/mcpconform/ci/manual"
)

const (
	page    = "docs/targets.md"
	reports = "out/targets"
)

var (
	update = flag.Bool("update", false, "rewrite the tables in "+page)
	only   = flag.String("only", "", "check only the targets with these `names`, separated by commas")
	with   = flag.String("with", "", "start the target of this `name`, and run the arguments beside it")
	inside = flag.Bool("inside", false, "with -with: the namespace has been entered")
)

func main() {
	flag.Parse()
	err := run(context.Background())
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && *with != "" {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "targets:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context) error {
	targets, verdicts, err := load()
	if err != nil {
		return err
	}
	if *with != "" {
		return runBeside(ctx, targets, flag.Args())
	}
	chosen := targets
	if *only != "" {
		if chosen, err = pick(targets, strings.Split(*only, ",")...); err != nil {
			return err
		}
	}
	if err := checkAll(ctx, chosen, verdicts); err != nil {
		return err
	}
	err = errors.Join(manual.Keep(page, "targets", targetTable(targets), *update), manual.Keep(page, "verdicts", verdictTable(verdicts), *update))
	if errors.Is(err, manual.ErrStale) {
		return fmt.Errorf("%wRun ci/targets/run -update", err)
	}
	return err
}

func runBeside(ctx context.Context, targets []target, command []string) error {
	chosen, err := pick(targets, *with)
	switch {
	case err != nil:
		return err
	case len(command) == 0:
		return errors.New("-with needs a command to run")
	case *inside:
		return chosen[0].serveDuring(ctx, command)
	}
	cmd, err := chosen[0].isolated(ctx, command)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

func checkAll(ctx context.Context, targets []target, verdicts []verdict) error {
	if err := os.MkdirAll(reports, 0o777); err != nil {
		return err
	}
	faults := make([]error, len(targets))
	// One server's waiting is another's time to work.
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 1)
	for i, t := range targets {
		group.Go(func() error {
			err := t.confirm(ctx, verdicts)
			// A server's own race can take other verdicts with it.
			if err != nil && slices.ContainsFunc(verdicts, func(v verdict) bool { return v.Race && slices.Contains(v.Targets, t.Name) }) {
				fmt.Printf("%-18s has a known race, and is checked once more after:\n%v\n", t.Name, err)
				err = t.confirm(ctx, verdicts)
			}
			if err != nil {
				faults[i] = fmt.Errorf("%s (see %s/%[1]s.txt):\n%[3]w", t.Name, reports, err)
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), errors.Join(faults...))
}

func (t target) confirm(ctx context.Context, verdicts []verdict) error {
	outcome, err := t.check(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("%-18s %s\n", t.Name, outcome.Summary())
	return compare(t.Name, verdicts, outcome.Results)
}

func pick(targets []target, names ...string) ([]target, error) {
	var chosen []target
	for _, name := range names {
		at := slices.IndexFunc(targets, func(t target) bool { return t.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("targets.toml has no target named %q", name)
		}
		chosen = append(chosen, targets[at])
	}
	return chosen, nil
}
