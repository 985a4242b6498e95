package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"example.com/mcpconform/harness/report"
)

// readBaseline loads the file that the run is judged by. That of --write-baseline takes the place of the
// other, so that a project's usual baseline need not exist yet.
func (r *reporting) readBaseline() error {
	flag, path := "--baseline", r.baselinePath
	if r.newBaselinePath != "" {
		flag, path = "--write-baseline", r.newBaselinePath
		if err := checkWritable(path); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err == nil || r.newBaselinePath != "" && errors.Is(err, fs.ErrNotExist) {
		r.oldBaseline = string(text)
		r.baseline, err = report.ParseBaseline(r.oldBaseline)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

// writeBaseline accepts the run's findings, if that was asked for.
func (r *reporting) writeBaseline(out io.Writer, run *report.Report) error {
	if r.newBaselinePath == "" {
		return nil
	}
	text, err := run.UpdateBaseline(r.oldBaseline)
	if err == nil {
		err = os.WriteFile(r.newBaselinePath, []byte(text), 0o666)
	}
	if err != nil {
		return fmt.Errorf("--write-baseline: %s was not written: %w", r.newBaselinePath, err)
	}
	fmt.Fprintf(out, "Wrote the baseline %s. Later runs accept its findings with --baseline.\n", r.newBaselinePath)
	r.baseline, err = report.ParseBaseline(text)
	return err
}
