package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/report"
)

// reporting is what the commands that give verdicts share: the flags that
// select requirements and name report files. Call register, begin, start and finish.
type reporting struct {
	only, skip []string
	revisions  []mcp.Revision

	required        []string
	newBaselinePath string

	revisionNames   []string
	strict, verbose bool
	baselinePath    string
	files           []*reportFile

	baseline report.Baseline
	// oldBaseline is what the file of --write-baseline held before the run.
	oldBaseline string
	// unhelpful names the flags that advice must not: they were given, or do not apply to the target.
	unhelpful []string
	started   time.Time
}

type reportFile struct {
	flag, format string
	write        func(*report.Report, io.Writer) error
	path         string
}

func (r *reporting) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&r.only, "only", nil, "check only this `id`, or all below a prefix such as oauth.pkce (repeatable)")
	flags.StringSliceVar(&r.skip, "skip", nil, "leave out this `id` or prefix, and say so in the report (repeatable)")
	flags.StringSliceVar(&r.required, "require", nil, "exit with 2 if this `id` or prefix applies, but is not tested (repeatable)")
	for _, name := range []string{"only", "skip", "require"} {
		_ = cmd.RegisterFlagCompletionFunc(name, completeID) // fails only without the flag
	}
	flags.StringSliceVar(&r.revisionNames, "revision", nil, "check only this protocol revision, a `date` such as 2025-11-25 (repeatable)")
	flags.BoolVar(&r.strict, "strict", false, "let warnings fail the run")
	flags.StringVar(&r.baselinePath, "baseline", "", "accept the failures listed in this `file`, and fail on those that now pass")
	flags.StringVar(&r.newBaselinePath, "write-baseline", "", "accept this run's findings by writing them to this `file`")
	flags.BoolVarP(&r.verbose, "verbose", "v", false, "show every finding in full, and list the passes and skips")
	r.files = []*reportFile{
		{flag: "json", format: "JSON", write: (*report.Report).WriteJSON},
		{flag: "junit", format: "JUnit XML", write: (*report.Report).WriteJUnit},
		{flag: "sarif", format: "SARIF", write: (*report.Report).WriteSARIF},
		{flag: "html", format: "one HTML page", write: (*report.Report).WriteHTML},
	}
	for _, file := range r.files {
		flags.StringVar(&file.path, file.flag, "", "write the report to this `file` as "+file.format)
	}
}

// begin refuses bad flags before any work is done, and starts the clock.
func (r *reporting) begin() error {
	r.started = time.Now()
	for flag, patterns := range map[string][]string{"only": r.only, "skip": r.skip, "require": r.required} {
		if err := checkPatterns(patterns); err != nil {
			return fmt.Errorf("--%s: %w", flag, err)
		}
	}
	var err error
	if r.revisions, err = parseRevisions(r.revisionNames); err != nil {
		return err
	}
	if err := r.readBaseline(); err != nil {
		return err
	}
	r.files = slices.DeleteFunc(r.files, func(file *reportFile) bool { return file.path == "" })
	taken := map[string]string{filepath.Clean(r.baselinePath): "baseline", filepath.Clean(r.newBaselinePath): "write-baseline"}
	for _, file := range r.files {
		if err := checkWritable(file.path); err != nil {
			return fmt.Errorf("--%s: %w", file.flag, err)
		}
		if other := taken[filepath.Clean(file.path)]; other != "" {
			return fmt.Errorf("--%s and --%s name the same file", other, file.flag)
		}
		taken[filepath.Clean(file.path)] = file.flag
	}
	return nil
}

func parseRevisions(names []string) ([]mcp.Revision, error) {
	var revisions []mcp.Revision
	for _, name := range names {
		if !slices.Contains(mcp.Revisions(), mcp.Revision(name)) {
			return nil, fmt.Errorf("--revision: %q is none of %v", name, mcp.Revisions())
		}
		revisions = append(revisions, mcp.Revision(name))
	}
	return revisions, nil
}

func checkPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(catalogue.All(), func(r catalogue.Requirement) bool { return catalogue.Matches([]string{pattern}, r.ID) }) {
			return fmt.Errorf("no requirement is or begins with %q; `mcpconform list` shows them", pattern)
		}
	}
	return nil
}

// checkWritable leaves an existing file as it is, and no new one behind.
func checkWritable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		return errors.Join(file.Close(), os.Remove(path))
	}
	if errors.Is(err, fs.ErrExist) {
		if file, err = os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			return file.Close()
		}
	}
	return err
}

// start replaces the reports of an earlier run with empty, partial ones. However this run ends,
// nobody will then take those for its result. Call it once the flags are known to be good.
func (r *reporting) start(target string) error {
	unfinished := &report.Report{Target: target, Partial: "the run did not reach its end"}
	r.stamp(unfinished)
	var err error
	for _, file := range r.files {
		// A pipe, or /dev/stdout, would get two reports.
		if info, statErr := os.Lstat(file.path); statErr == nil && info.Mode().IsRegular() {
			err = errors.Join(err, file.save(unfinished))
		}
	}
	return err
}

func (r *reporting) stamp(run *report.Report) {
	run.Version, run.Strict, run.Required = version, r.strict, r.required
	run.Started, run.Seconds = r.started.Truncate(time.Second), time.Since(r.started).Seconds()
}

func (f *reportFile) save(run *report.Report) error {
	var content bytes.Buffer
	if err := errors.Join(f.write(run, &content), os.WriteFile(f.path, content.Bytes(), 0o666)); err != nil {
		return fmt.Errorf("--%s: %w", f.flag, err)
	}
	return nil
}

func (r *reporting) omitFromAdvice(flag *pflag.Flag) { r.unhelpful = append(r.unhelpful, flag.Name) }

// finish is finishReport for a whole run that has nothing but results.
func (r *reporting) finish(cmd *cobra.Command, target string, results []report.Result) error {
	return r.finishReport(cmd, &report.Report{Target: target, Results: results})
}

// finishReport shows and writes a redacted report. Its error carries the exit status.
func (r *reporting) finishReport(cmd *cobra.Command, run *report.Report) error {
	r.stamp(run)
	run.LeaveOut(r.skip)
	cmd.Flags().Visit(r.omitFromAdvice)
	run.Advise(r.unhelpful)
	err := r.writeBaseline(cmd.OutOrStdout(), run)
	r.baseline.Apply(run)
	for _, file := range r.files {
		err = errors.Join(err, file.save(run))
	}
	console := report.Console{Verbose: r.verbose, Colour: isTerminal(cmd.OutOrStdout()) && os.Getenv("NO_COLOR") == ""}
	if err = errors.Join(err, console.Write(cmd.OutOrStdout(), run)); err != nil || run.ExitCode() == 0 {
		return err
	}
	return exitStatus(run.ExitCode())
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
