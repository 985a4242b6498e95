package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/scenarios"
)

// run is one invocation of `mcpconform run`.
type run struct {
	reporting
	foreign             foreignFlags
	database, artifacts string
	noBrowser, stress   bool
	maxTime             time.Duration
	log                 wire.Log
	progress            *progress
}

func runCommand() *cobra.Command {
	var r run
	cmd := &cobra.Command{
		Use:   "run [--url URL | -- COMMAND...]",
		Short: "Check your server, given by URL or command, or else the reference server",
		Long: "Checks an MCP server in every revision that it speaks. Only read-only tools and those\n" +
			"named by --tool or by a case are called. You can keep flags and cases in mcpconform.toml.\n\n" +
			"Exit status: 0 if nothing failed, 1 for a failure, 2 for bad usage, an undecided check,\n" +
			"an unmet --require, or a run that was cut short or tested too little.",
		Example: "  mcpconform run --url http://localhost:3000/mcp --html report.html\n" +
			"  mcpconform run --url https://example.com/mcp --token-env TOKEN\n" +
			"  mcpconform run -- node server.js\n" +
			"  mcpconform run --db postgres",
	}
	httpFlags, commonFlags, referenceFlags := r.foreign.httpFlags(), r.foreign.commonFlags(), r.referenceFlags()
	commonFlags.DurationVar(&r.maxTime, "max-time", 10*time.Minute, "end the run with a partial report after this `time`; 0 means never")
	commonFlags.StringVar(&r.foreign.project.snapshotPath, "snapshot", "", "fail on a breaking change since the snapshot in this `file`")
	r.foreign.project.register(httpFlags, commonFlags)
	r.foreign.project.registerFile(cmd)
	cmd.Flags().SortFlags = false
	for _, flags := range []*pflag.FlagSet{httpFlags, commonFlags, referenceFlags} {
		flags.SortFlags = false
		cmd.Flags().AddFlagSet(flags)
	}
	r.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		program, misuse := r.foreign.project.choose(cmd, args, referenceFlags)
		check := r.checkForeign
		switch {
		case misuse != nil:
		case len(program) > 0:
			misuse = r.refuse("a stdio server", httpFlags, referenceFlags)
		case httpFlags.Changed("url"):
			misuse = r.refuse("a server given by --url", referenceFlags)
		default:
			misuse, check = r.refuse("the reference server; is --url missing?", httpFlags, commonFlags), r.checkReference
		}
		ofServers := func(id string) bool { return !catalogue.Matches([]string{"client"}, id) }
		if len(r.only) > 0 && !slices.ContainsFunc(r.only, ofServers) {
			misuse = fmt.Errorf("--only %s is a check of clients: use `mcpconform client`", r.only[0])
		}
		if misuse != nil {
			return misuse
		}
		if err := r.begin(); err != nil {
			return err
		}
		r.progress = newProgress(cmd.ErrOrStderr(), &r.log.Secrets)
		hideSettings(&r.log.Secrets, program, os.Environ())
		return check(cmd, program)
	}
	return cmd
}

func (r *run) referenceFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("reference", pflag.ContinueOnError)
	flags.StringVar(&r.database, "db", "sqlite", "the reference server's `database`: sqlite, postgres, or a PostgreSQL URL")
	flags.BoolVar(&r.noBrowser, "no-browser", false, "leave out the reference server's scenarios that need Chromium")
	flags.BoolVar(&r.stress, "stress", false, "also kill the reference server, take its database away and flood it")
	flags.StringVar(&r.artifacts, "artifacts", "", "keep screenshots and traces of failed browser scenarios in this `folder`")
	return flags
}

// refuse is refuseFlags, and also keeps the reports from advising those flags.
func (r *run) refuse(target string, sets ...*pflag.FlagSet) error {
	for _, flags := range sets {
		flags.VisitAll(r.omitFromAdvice)
	}
	return refuseFlags(target, sets...)
}

func refuseFlags(target string, sets ...*pflag.FlagSet) (err error) {
	for _, flags := range sets {
		flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed && err == nil {
				err = fmt.Errorf("--%s does not apply to %s", flag.Name, target)
			}
		})
	}
	return err
}

func (r *run) checkForeign(cmd *cobra.Command, program []string) error {
	if r.maxTime < 0 {
		return errors.New("--max-time may not be below zero")
	}
	// Left alone, the collector lets the heap grow to twice what the largest answers need.
	debug.SetMemoryLimit(160 << 20)
	r.foreign.waiting = r.progress.waiting
	expected, err := r.foreign.project.expectations(cmd.Flags(), &r.log.Secrets)
	if err != nil {
		return err
	}
	target, err := r.foreign.target(program, &r.log.Secrets)
	if err != nil {
		return err
	}
	target.Project = expected.Within(r.revisions, r.skip)
	name := shellLine(program, &r.log.Secrets)
	if target.URL != "" {
		r.log.Secrets.Find(target.URL)
		name = r.log.Secrets.Redact(target.URL)
	}
	if err := r.start(name); err != nil {
		return err
	}
	return r.foreign.project.during(cmd, target, &r.log.Secrets, func() error {
		return r.check(cmd, cmd.Flags().Args(), name, target, func() { scenarios.Standards(target) })
	})
}

func (r *run) checkReference(cmd *cobra.Command, _ []string) (err error) {
	r.maxTime = 0
	if err := r.start("the reference server"); err != nil {
		return err
	}
	stage, err := product.Open(cmd.Context(), r.database)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := stage.Close(); closeErr != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "mcpconform: cleaning up:", closeErr)
		}
	}()
	stage.Artefacts, stage.Stress = r.artifacts, r.stress
	target, err := stage.Target(cmd.Context())
	if err != nil {
		return err
	}
	return r.check(cmd, nil, "the reference server on "+stage.Lab.Database(), target, func() {
		scenarios.Standards(target)
		scenarios.Product(stage)
	})
}

func (r *run) check(cmd *cobra.Command, program []string, name string, target *harness.Target, register func()) error {
	fmt.Fprintln(cmd.OutOrStdout(), "Checking", report.Inert(name))
	ctx := cmd.Context()
	if r.maxTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.maxTime)
		defer cancel()
	}
	reached := "before its first check"
	suite := harness.Suite{
		Target: target, Register: register, Log: &r.log,
		Only: r.only, Skip: r.skip, Revisions: r.revisions, SkipBrowser: r.noBrowser,
		Starting: r.progress.scenario,
		Progress: func(done, total int, _ string) { reached = fmt.Sprintf("after %d of %d scenarios", done, total) },
	}
	stopProgress := r.progress.start()
	results, err := suite.Run(ctx)
	stopProgress()
	addReruns(cmd, program, &r.log.Secrets, results)
	outcome := &report.Report{Target: name, Results: results, Tools: target.ToolUses()}
	switch {
	case err == nil:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		outcome.Partial = fmt.Sprintf("the run reached its --max-time of %s %s", r.maxTime, reached)
	default:
		outcome.Partial = "the run was interrupted " + reached
	}
	outcome.Redact(&r.log.Secrets)
	// The reports come first: after a signal, the time that is left may be short.
	if outcome.Partial != "" {
		defer signOut(cmd, target, &r.log.Secrets)
	} else {
		signOut(cmd, target, &r.log.Secrets)
	}
	return r.finishReport(cmd, outcome)
}

// signOut revokes the run's grants, also after Ctrl-C.
func signOut(cmd *cobra.Command, target *harness.Target, secrets *wire.Secrets) {
	if target.SignIn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), 30*time.Second)
	defer cancel()
	if err := target.SignIn.Close(ctx); err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "mcpconform:", wire.Excerpt(secrets.Redact(err.Error()), 1000))
	}
}
