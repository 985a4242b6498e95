// Command release checks the promises of the latest release against the programs of this tree.
// ci/release/run builds that release, and has apidiff compare the Go API.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
)

var (
	oldFolder  = flag.String("old", "", "the `folder` with the released programs")
	newFolder  = flag.String("new", "", "the `folder` with this tree's programs")
	newAPI     = flag.String("api", "", "the `file` that apidiff wrote of this tree")
	apiChanges = flag.String("changes", "", "the `file` with apidiff's incompatible changes")
)

func main() {
	flag.Parse()
	ctx := context.Background()
	err := errors.Join(
		outcome("the exported Go API", checkAPI),
		outcome("commands and flags", func() (string, error) { return keepsAll(ctx, commandLine) }),
		outcome("requirement ids", func() (string, error) { return keepsAll(ctx, requirementIDs) }),
		outcome("a SQLite database", func() (string, error) { return upgrade(ctx, "sqlite") }),
		outcome("a PostgreSQL database", func() (string, error) { return upgrade(ctx, "postgres") }),
	)
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func outcome(subject string, check func() (string, error)) error {
	summary, err := check()
	if err != nil {
		return fmt.Errorf("%s: %w", subject, err)
	}
	fmt.Printf("ok   %s: %s\n", subject, summary)
	return nil
}
