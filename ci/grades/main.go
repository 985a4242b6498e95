// Command grades has `mcpconform client` grade our example and the clients of the official SDKs,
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
	"regexp"
	"runtime"
	"strconv"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"example.com/mcpconform/ci/manual"
	"example.com/mcpconform/clients/driver"
	"example.com/mcpconform/harness/report"
)

const (
	page    = "docs/clients.md"
	reports = "out/grades"
)

var update = flag.Bool("update", false, "rewrite the table in "+page)

// client is one column of the table.
type client struct {
	// name is that of its reports.
	name, title string
	command     []string
	// timeout is generous, for a busy machine, unless the client is known to sit it out.
	timeout string
	// pin is the file that sets its version, which the pattern finds.
	pin, pattern string

	results []report.Result
}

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
	clients := []*client{
		{name: "example", title: "Our example", command: []string{".tools/grades/example", "{url}", "{tool}"}, timeout: "2m"},
		{
			name: "typescript", title: "TypeScript SDK", command: []string{"node", "clients/sdk/typescript/client.mjs"}, timeout: "2m",
			pin: "ci/interop/package.json", pattern: `"@modelcontextprotocol/sdk": "(.+)"`,
		},
		{
			name: "go", title: "Go SDK", command: []string{".tools/grades/gosdk"}, timeout: "20s",
			pin: "ci/peers/go.mod", pattern: `github\.com/modelcontextprotocol/go-sdk v(\S+)`,
		},
	}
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
	return err
}

func (c *client) addVersion() error {
	if c.pin == "" {
		return nil
	}
	text, err := os.ReadFile(c.pin)
	if err != nil {
		return err
	}
	match := regexp.MustCompile(c.pattern).FindSubmatch(text)
	if match == nil {
		return fmt.Errorf("%s names no version of it", c.pin)
	}
	c.title += " " + string(match[1])
	return nil
}

// grade takes failures as an outcome, but not a check that stayed undecided.
func (c *client) grade(ctx context.Context) error {
	file := filepath.Join(reports, c.name)
	if err := os.RemoveAll(file + ".json"); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "mcpconform", "client", "--timeout", c.timeout,
		"--parallel", strconv.Itoa(runtime.NumCPU()+1), "--json", file+".json", "--html", file+".html", "--")
	cmd.Args = append(cmd.Args, c.command...)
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
	fmt.Printf("%-22s %s; see %s.html\n", c.title, outcome.Summary(), file)
	return nil
}
