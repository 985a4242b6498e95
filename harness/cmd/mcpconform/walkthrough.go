package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/walkthrough"
	"example.com/mcpconform/scenarios/consent"
)

// walk is one invocation of `mcpconform walkthrough`.
type walk struct {
	page, database string
	headed         bool
}

func walkthroughCommand() *cobra.Command {
	var w walk
	cmd := &cobra.Command{
		Use:   "walkthrough",
		Short: "Play the sign-in and consent flows in Chromium, and write them up as one page",
		Long: "Plays the browser scenarios against the reference server, and writes one HTML page with each\n" +
			"step's screenshot beside the HTTP exchanges behind it. A flow that fails leaves its\n" +
			"screenshot and Playwright trace in the page's folder.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return w.run(cmd) },
	}
	cmd.Flags().StringVar(&w.page, "html", "walkthrough.html", "write the page to this `file`")
	cmd.Flags().StringVar(&w.database, "db", "sqlite", "the reference server's `database`: sqlite, postgres, or a PostgreSQL URL")
	cmd.Flags().BoolVar(&w.headed, "headed", false, "show the browser's window, slowly enough to follow")
	return cmd
}

func (w *walk) run(cmd *cobra.Command) error {
	if err := checkWritable(w.page); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	stage, err := product.Open(cmd.Context(), w.database)
	if err != nil {
		return err
	}
	stage.Browser.Options.Headed, stage.Artefacts = w.headed, filepath.Dir(w.page)
	journal := &walkthrough.Journal{Log: &wire.Log{}}
	run, err := play(cmd, stage, journal)
	if err := errors.Join(err, stage.Close()); err != nil {
		return err
	}
	var page bytes.Buffer
	if err := journal.WriteHTML(&page, run); err != nil {
		return err
	}
	if err := os.WriteFile(w.page, page.Bytes(), 0o666); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	if err := (report.Console{}).Write(cmd.OutOrStdout(), run); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "Wrote", w.page)
	if run.ExitCode() != 0 {
		return exitStatus(run.ExitCode())
	}
	return nil
}

func play(cmd *cobra.Command, stage *product.Stage, journal *walkthrough.Journal) (*report.Report, error) {
	// Without a browser there is nothing to show, so that is an error here and not a page of skips.
	if _, err := stage.Browser.Get(); err != nil {
		return nil, err
	}
	suite := harness.Suite{Target: &harness.Target{}, Log: journal.Log, Register: func() { consent.Illustrate(stage, journal) }}
	progress := newProgress(cmd.ErrOrStderr(), &journal.Log.Secrets)
	suite.Starting = progress.scenario
	defer progress.start()()
	started := time.Now()
	results, err := suite.Run(cmd.Context())
	return &report.Report{
		Version: version, Target: "the reference server on " + stage.Lab.Database(), Results: results,
		Started: started, Seconds: time.Since(started).Seconds(),
	}, err
}
