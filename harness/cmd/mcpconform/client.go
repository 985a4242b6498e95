package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
	"example.com/mcpconform/harness/situation"
)

func clientCommand() *cobra.Command {
	var r reporting
	exam := situation.Exam{Secrets: &wire.Secrets{}}
	cmd := &cobra.Command{
		Use:   "client -- COMMAND...",
		Short: "Grade a client program by what it does on the wire",
		Long: `Runs the command once in each situation, against a server of its own. It must

  1. connect to {url}, signing in with OAuth if it is challenged and can;
  2. list the tools;
  3. call {tool} with no arguments, if it is listed;
  4. exit, with status 0 if the call succeeded.

{url} and {tool} are replaced in the command, and are also in MCPCONFORM_URL and
MCPCONFORM_TOOL. The authorization endpoint asks no questions and redirects at once.

A few checks are skipped unless the client also makes the calls that a result lists
under "next", uses the client id in MCPCONFORM_CLIENT_ID, or starts a {url} that is a
path as a stdio server.

Exit status: 0 if nothing failed, 1 for a failure, 2 for bad usage, an undecided check,
or when nothing was tested.`,
		Example: "  mcpconform client -- node client.js {url} {tool}\n" +
			"  mcpconform client --only client.pkce --html report.html -- ./my-client {url}",
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().DurationVar(&exam.Timeout, "timeout", situation.DefaultTimeout, "stop one run of the client after this `time`")
	cmd.Flags().IntVar(&exam.Parallel, "parallel", 1, "let this `number` of runs overlap, if they share no port or file")
	r.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, program []string) (err error) {
		switch {
		case len(program) == 0 || cmd.ArgsLenAtDash() != 0:
			return errors.New("give the client as -- COMMAND, such as: mcpconform client -- node client.js {url}")
		case exam.Timeout <= 0:
			return errors.New("--timeout must be above zero")
		case exam.Parallel < 1:
			return errors.New("--parallel must be at least 1")
		}
		if err := r.begin(); err != nil {
			return err
		}
		if exam.Client, err = situation.Program(program); err != nil {
			return err
		}
		return gradeClient(cmd, &r, exam, program)
	}
	cmd.AddCommand(&cobra.Command{
		Use: "helper", Hidden: true, DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return situation.Help(cmd.Context(), args, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	})
	return cmd
}

// clientHelper is the command behind the stdio server and the browser that a graded client may start.
func clientHelper() ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("locating mcpconform: %w", err)
	}
	return []string{self, "client", "helper"}, nil
}

func gradeClient(cmd *cobra.Command, r *reporting, exam situation.Exam, program []string) (err error) {
	hideSettings(exam.Secrets, program, os.Environ())
	name := shellLine(program, exam.Secrets)
	if err := r.start(name); err != nil {
		return err
	}
	exam.Only, exam.Revisions = r.only, r.revisions
	if exam.Helper, err = clientHelper(); err != nil {
		return err
	}
	if exam.Lab, err = reference.Open(cmd.Context(), "sqlite"); err != nil {
		return err
	}
	defer func() {
		if closeErr := exam.Lab.Close(); closeErr != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "mcpconform: cleaning up:", closeErr)
		}
	}()
	fmt.Fprintln(cmd.OutOrStdout(), "Grading", report.Inert(name))
	progress := newProgress(cmd.ErrOrStderr(), exam.Secrets)
	exam.Progress = progress.show
	stopProgress := progress.start()
	results, err := exam.Run(cmd.Context())
	stopProgress()
	if err != nil && cmd.Context().Err() != nil {
		return r.finishReport(cmd, &report.Report{Target: name, Results: results, Partial: "the run was interrupted"})
	}
	if err != nil {
		return err
	}
	addReruns(cmd, program, exam.Secrets, results)
	return r.finish(cmd, name, results)
}
