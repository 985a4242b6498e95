// Command tutorial follows docs/tutorial.md in an empty folder, with the packages in dist/ and no Go
// on PATH, and then runs the commands of the workflow that the tutorial copies. `make tutorial` runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	page     = "docs/tutorial.md"
	workflow = ".github/workflows/mcpconform.yml"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "tutorial:", err)
		os.Exit(1)
	}
}

// reader is someone who follows the page.
type reader struct {
	clone, folder, programs string
	// output is that of the last command.
	output string
}

func run(ctx context.Context) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "tutorial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	r := &reader{folder: filepath.Join(scratch, "capitals"), programs: filepath.Join(scratch, "bin")}
	if r.clone, err = os.Getwd(); err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(r.folder, 0o755), r.linkPrograms()); err != nil {
		return err
	}
	for _, b := range blocks(string(text)) {
		if err := r.follow(ctx, b); err != nil {
			return fmt.Errorf("%s:%d: %w", page, b.line, err)
		}
	}
	return r.runWorkflow(ctx)
}

// linkPrograms makes the only folder on PATH.
func (r *reader) linkPrograms() error {
	err := os.Mkdir(r.programs, 0o755)
	for _, name := range []string{"node", "npm", "npx", "sh", "env", "cp", "mkdir"} {
		path, missing := exec.LookPath(filepath.Join(r.clone, ".tools/interop/node/bin", name))
		if missing != nil {
			path, missing = exec.LookPath(name)
		}
		err = errors.Join(err, missing, os.Symlink(path, filepath.Join(r.programs, name)))
	}
	return err
}

var workflowCommand = regexp.MustCompile(`(?m)^ +- run: (.+)$`)

func (r *reader) runWorkflow(ctx context.Context) error {
	text, err := os.ReadFile(filepath.Join(r.folder, workflow))
	if err != nil {
		return err
	}
	for _, step := range workflowCommand.FindAllStringSubmatch(string(text), -1) {
		if err := r.execute(ctx, step[1]); err != nil {
			return fmt.Errorf("%s: %w", workflow, err)
		}
	}
	_, err = os.Stat(filepath.Join(r.folder, "mcpconform.sarif"))
	return err
}

// execute runs a command, which must exit 0 unless a comment says that it exits 1. Only npm's own
// installing has a network, and it runs no package's code.
func (r *reader) execute(ctx context.Context, line string) error {
	fmt.Println("$", line)
	words := []string{"PATH=" + r.programs, "MCPCONFORM=" + r.clone, "sh", "-c", line}
	cmd := exec.CommandContext(ctx, filepath.Join(r.clone, "ci/interop/isolated"), words...)
	if strings.HasPrefix(line, "npm install ") || line == "npm ci" {
		quiet := []string{"npm_config_ignore_scripts=true", "npm_config_audit=false", "npm_config_fund=false"}
		cmd = exec.CommandContext(ctx, "env", append(quiet, words...)...)
	}
	cmd.Dir = r.folder
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return err
	}
	r.output = string(output)
	want := 0
	if strings.HasSuffix(line, "# exits 1") {
		want = 1
	}
	if got := cmd.ProcessState.ExitCode(); got != want {
		return fmt.Errorf("`%s` exited %d:\n%s", line, got, output)
	}
	return nil
}
