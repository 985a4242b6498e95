// Command grades has `mcpconform client` grade the clients of the MCP SDKs,
// and keeps the manual's table of their grades true. ci/grades/run builds and isolates it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"example.com/mcpconform/ci/manual"
	"example.com/mcpconform/clients/driver"
	"example.com/mcpconform/harness/report"
)

const (
	page    = "docs/sdk-grades.md"
	reports = "out/grades"
	// timeout leaves room for a busy machine. The adapters give up on a request long before it.
	timeout = "2m"
	// parallel also lets sign-ins overlap: no adapter has a port or a file of its own.
	parallel = "4"
)

var update = flag.Bool("update", false, "rewrite the table in "+page)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "grades:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if err := errors.Join(driver.CheckIsolation(), os.MkdirAll(reports, 0o777)); err != nil {
		return err
	}
	clients := sdks()
	// One client's waiting is another's time to work.
	var group errgroup.Group
	for _, c := range clients {
		group.Go(func() error {
			if err := errors.Join(c.addVersion(), c.grade(ctx)); err != nil {
				return fmt.Errorf("%s: %w", c.title, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	err := manual.Keep(page, "grades", table(clients), *update)
	if errors.Is(err, manual.ErrStale) {
		return fmt.Errorf("%wIf the new grades are right, run ci/grades/run -update and revise the findings below the table", err)
	}
	return errors.Join(err, checkExplained(clients))
}

// grade takes failures as an outcome, but not a check that stayed undecided.
func (c *client) grade(ctx context.Context) error {
	file := filepath.Join(reports, c.name)
	if err := os.RemoveAll(file + ".json"); err != nil {
		return err
	}
	flags := []string{"client", "--timeout", timeout, "--parallel", parallel, "--json", file + ".json", "--html", file + ".html"}
	cmd := exec.CommandContext(ctx, "mcpconform", slices.Concat(flags, c.arguments)...)
	output, runErr := cmd.CombinedOutput()
	text, err := os.ReadFile(file + ".json")
	if err != nil {
		return fmt.Errorf("no report (%w):\n%s", errors.Join(runErr, err), output)
	}
	var outcome report.Report
	if err := json.Unmarshal(text, &outcome); err != nil {
		return fmt.Errorf("reading %s.json: %w", file, err)
	}
	if outcome.Counts()[report.Error] > 0 {
		return fmt.Errorf("checks stayed undecided:\n%s", output)
	}
	c.results = outcome.Results
	fmt.Printf("%-32s %s; see %s.html\n", c.title, outcome.Summary(), file)
	return nil
}
