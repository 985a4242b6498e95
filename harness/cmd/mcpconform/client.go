package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/exam"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
)

const clientHelp = `Runs the command once in each situation, against a server of its own. It must

  1. connect to {url}, signing in with OAuth if it is challenged and can;
  2. list the tools;
  3. call {tool} with no arguments, if it is listed;
  4. exit, with status 0 if the call succeeded.

{url} and {tool} are replaced in the command, and are also in MCPCONFORM_URL and
MCPCONFORM_TOOL. The authorization endpoint asks no questions and redirects at once.
A client that sends nothing to an HTTP address gets the path of a stdio server as {url}.

More checks apply if the client follows the steps in MCPCONFORM_STEPS, answers the
server's requests, or uses the client id in MCPCONFORM_CLIENT_ID. A skip says what it takes.

Exit status: 0 if nothing failed, 1 for a failure, 2 for bad usage, an undecided check,
or when nothing was tested.`

// grading is one `mcpconform client`.
type grading struct {
	reporting
	grader     exam.Grader
	adapter    string
	situations []string
}

func clientCommand() *cobra.Command {
	g := &grading{grader: exam.Grader{Secrets: &wire.Secrets{}}}
	cmd := &cobra.Command{
		Use:   "client -- COMMAND...",
		Short: "Grade a client program by what it does on the wire",
		Long:  clientHelp,
		Example: "  mcpconform client -- node client.js {url} {tool}\n" +
			"  mcpconform client --only client.pkce --html report.html -- ./my-client {url}\n" +
			"  mcpconform client --situation wrong-state -- ./my-client {url}\n" +
			"  mcpconform client --adapter official -- ./everything-client",
		RunE: g.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&g.adapter, "adapter", "mcpconform", "the `contract` that the command keeps: mcpconform, or official for an adapter of the official suite")
	flags.StringSliceVar(&g.situations, "situation", nil, "play only the situation of this `name`, and show its whole transcript and the client's output")
	flags.DurationVar(&g.grader.Timeout, "timeout", exam.DefaultTimeout, "stop one run of the client after this `time`")
	flags.IntVar(&g.grader.Parallel, "parallel", 0, fmt.Sprintf("let this `number` of runs overlap (default %d, but one sign-in at a time)", exam.DefaultParallel))
	g.register(cmd)
	return cmd
}

func (g *grading) run(cmd *cobra.Command, program []string) (err error) {
	switch {
	case len(program) == 0 || cmd.ArgsLenAtDash() != 0:
		return errors.New("give the client as -- COMMAND, such as: mcpconform client -- node client.js {url}")
	case g.grader.Timeout <= 0:
		return errors.New("--timeout must be above zero")
	case cmd.Flags().Changed("parallel") && g.grader.Parallel < 1:
		return errors.New("--parallel must be at least 1")
	}
	situations, err := situationsNamed(g.situations)
	if err != nil {
		return err
	}
	if err := g.begin(); err != nil {
		return err
	}
	if g.grader.Client, g.grader.Front, err = contract.Adapter(g.adapter, program); err != nil {
		return err
	}
	return g.grade(cmd, program, exam.Selection{Only: g.only, Revisions: g.revisions, Situations: situations})
}

func situationsNamed(names []string) ([]*clientcheck.Situation, error) {
	all := clientcheck.Situations()
	var known []string
	for _, situation := range all {
		known = append(known, situation.Name)
	}
	var named []*clientcheck.Situation
	for _, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, fmt.Errorf("--situation: there is none named %q; there are %s", name, strings.Join(slices.Sorted(slices.Values(known)), ", "))
		}
		named = append(named, all[at])
	}
	return named, nil
}

func (g *grading) grade(cmd *cobra.Command, program []string, selection exam.Selection) (err error) {
	secrets := g.grader.Secrets
	hideSettings(secrets, program, os.Environ())
	name := shellLine(program, secrets)
	if err := g.start(name); err != nil {
		return err
	}
	if g.grader.Lab, err = reference.Open(cmd.Context(), "sqlite"); err != nil {
		return err
	}
	defer func() {
		if closeErr := g.grader.Lab.Close(); closeErr != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "mcpconform: cleaning up:", closeErr)
		}
	}()
	fmt.Fprintln(cmd.OutOrStdout(), "Grading", report.Inert(name))
	var shown []*exam.Run
	g.grader.Ended = func(r *exam.Run) {
		fmt.Fprintln(cmd.ErrOrStderr(), r.Line(secrets))
		if slices.Contains(selection.Situations, r.Situation) {
			shown = append(shown, r)
		}
	}
	results, err := g.grader.Grade(cmd.Context(), selection)
	if err != nil && cmd.Context().Err() != nil {
		return g.finishReport(cmd, &report.Report{Target: name, Results: results, Partial: "the run was interrupted"})
	}
	if err != nil {
		return err
	}
	for _, r := range shown {
		fmt.Fprint(cmd.OutOrStdout(), r.Transcript(secrets))
	}
	addReruns(cmd, program, secrets, results)
	if len(g.situations) == 0 {
		nameSituations(results)
	}
	return g.finish(cmd, name, results)
}

// nameSituations completes the rerun of a finding that was made in another check's situation, which --only would not play.
func nameSituations(results []report.Result) {
	for _, check := range clientcheck.All() {
		for i, result := range results {
			name, _, _ := strings.Cut(result.Scenario, ":")
			own := func(situation *clientcheck.Situation) bool { return situation.Name == name }
			if result.ID == check.ID && clientcheck.IsBroken(result.Status) && check.Everywhere && !slices.ContainsFunc(check.Played(), own) {
				results[i].Rerun = strings.Replace(result.Rerun, " --only ", " --situation "+name+" --only ", 1)
			}
		}
	}
}
