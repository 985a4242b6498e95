package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/fault"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/selftest"
	"example.com/mcpconform/scenarios"
)

// jobsPerCore is above one because a trial spends much of its time waiting for silence.
const jobsPerCore = 3

func selftestCommand() *cobra.Command {
	var only []string
	var list, isWorker bool
	var jobs int
	cmd := &cobra.Command{
		Use:   "selftest",
		Short: "Show that each check fails when its rule is broken",
		Long: `Puts one named fault at a time into a server or the example client. A fault is
caught if its check passes without it, and fails or warns with it. Behaviour
that is unusual but legal must raise no failure.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			servers, clients := &selftest.Servers{Register: scenarios.Standards}, &selftest.Clients{}
			trials, err := selectTrials(slices.Concat(servers.Trials(), clients.Trials()), only)
			switch {
			case err != nil:
				return err
			case jobs < 1:
				return fmt.Errorf("--jobs is %d, and must be at least 1", jobs)
			case list:
				return listTrials(cmd, trials)
			case isWorker:
				return workOnTrials(cmd, servers, clients, trials)
			}
			return runTrials(cmd, trials, only, jobs)
		},
	}
	cmd.Flags().StringSliceVar(&only, "only", nil, "a requirement's id, a prefix such as oauth.pkce, or a fault's `name`")
	cmd.Flags().BoolVar(&list, "list", false, "describe the faults without running anything")
	cmd.Flags().IntVar(&jobs, "jobs", min(jobsPerCore*runtime.GOMAXPROCS(0), 16), "how many trials run at once")
	cmd.Flags().BoolVar(&isWorker, "worker", false, "run the trials whose indexes come on stdin")
	cmd.Flag("worker").Hidden = true
	cmd.AddCommand(filterCommand(), testServerCommand())
	return cmd
}

func selectTrials(trials []selftest.Trial, only []string) ([]selftest.Trial, error) {
	for _, pattern := range only {
		if !slices.ContainsFunc(trials, func(trial selftest.Trial) bool { return trial.Matches([]string{pattern}) }) {
			return nil, fmt.Errorf("--only %q names no fault and no requirement that has one: see `mcpconform selftest --list`", pattern)
		}
	}
	return slices.DeleteFunc(trials, func(trial selftest.Trial) bool { return !trial.Matches(only) }), nil
}

func listTrials(cmd *cobra.Command, trials []selftest.Trial) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "BREAKS\tFAULT\tTHE PEER…")
	for _, trial := range trials {
		fmt.Fprintf(table, "%s\t%s\t%s\n", trial.Breaks(), trial.Title(), trial.Summary)
	}
	return table.Flush()
}

func workOnTrials(cmd *cobra.Command, servers *selftest.Servers, clients *selftest.Clients, trials []selftest.Trial) (err error) {
	// Each trial builds Ginkgo's tree anew, which is garbage a moment later.
	debug.SetGCPercent(300)
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("locating mcpconform: %w", err)
	}
	servers.Filter, servers.TestServer = []string{self, "selftest", "filter"}, []string{self, "selftest", "serve"}
	if servers.Lab, err = reference.Open(cmd.Context(), "sqlite"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, servers.Lab.Close()) }()
	clients.Lab = servers.Lab
	return selftest.Work(cmd.Context(), trials, cmd.InOrStdin(), cmd.OutOrStdout())
}

func runTrials(cmd *cobra.Command, trials []selftest.Trial, only []string, jobs int) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("locating mcpconform: %w", err)
	}
	workers := selftest.Workers{Command: []string{self, "selftest", "--worker"}, Count: jobs}
	for _, pattern := range only {
		workers.Command = append(workers.Command, "--only", pattern)
	}
	out := cmd.OutOrStdout()
	tally, err := workers.Run(cmd.Context(), trials, out)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(selftest.Unprovable)) {
		if catalogue.Matches(only, id) {
			fmt.Fprintf(out, "no fault  %-29s  %s\n", id, selftest.Unprovable[id])
		}
	}
	fmt.Fprintf(out, "\nselftest: %d passed, %d failed\n", tally.Passed, tally.Failed)
	if tally.Failed > 0 {
		return exitStatus(1)
	}
	return nil
}

// filterCommand is how the selftest puts faults in front of a stdio server.
func filterCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "filter FAULT[,FAULT…] CMD…",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			faults, err := fault.Named(strings.Split(args[0], ",")...)
			if err != nil {
				return err
			}
			server := exec.CommandContext(cmd.Context(), args[1], args[2:]...)
			server.Stderr = cmd.ErrOrStderr()
			return fault.Filter(cmd.Context(), server, cmd.InOrStdin(), cmd.OutOrStdout(), faults...)
		},
	}
}
