package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/mxschmitt/playwright-go"
)

const (
	nodeVariable = "PLAYWRIGHT_NODEJS_PATH"
	oldestNode   = 20
)

// driverOptions says where the driver lives, and which version this build speaks to.
func driverOptions(output io.Writer) (options *playwright.RunOptions, version string, err error) {
	// Without a logger, playwright-go would redirect the standard one.
	options = &playwright.RunOptions{Stdout: output, Stderr: output, Logger: slog.New(slog.DiscardHandler), SkipInstallBrowsers: true}
	// NewDriver fills in the folder: PLAYWRIGHT_DRIVER_PATH, else one in the user's cache.
	driver, err := playwright.NewDriver(options)
	if err != nil {
		return nil, "", fmt.Errorf("locating the Playwright driver: %w", err)
	}
	// Without the variable, playwright-go downloads a Node.js of its own.
	if node := usableNode(); node != "" && os.Getenv(nodeVariable) == "" {
		err = os.Setenv(nodeVariable, node)
	}
	return options, driver.Version, err
}

func usableNode() string {
	path, err := exec.LookPath("node")
	if err != nil {
		return ""
	}
	version, _ := exec.CommandContext(context.Background(), path, "--version").Output()
	var major int
	if _, err := fmt.Sscanf(string(version), "v%d.", &major); err != nil || major < oldestNode {
		return ""
	}
	return path
}

func driverPresent(options *playwright.RunOptions) bool {
	_, err := os.Stat(cmp.Or(os.Getenv("PLAYWRIGHT_CLI_PATH"), filepath.Join(options.DriverDirectory, "package", "cli.js")))
	return err == nil
}

// installDriver fetches the driver if it is missing, or if it no longer runs: its Node.js may have
// left PATH, or an earlier run may have been cut short.
func installDriver(ctx context.Context, output io.Writer) error {
	options, version, err := driverOptions(output)
	if err != nil {
		return err
	}
	if node := os.Getenv(nodeVariable); node != "" {
		if _, err := exec.LookPath(node); err != nil {
			return fmt.Errorf("%s: %w", nodeVariable, err)
		}
	}
	if !driverPresent(options) {
		return fetchDriver(ctx, output, options, version)
	}
	if err = playwright.Install(options); err == nil || os.Getenv("PLAYWRIGHT_CLI_PATH") != "" {
		return err
	}
	fmt.Fprintf(output, "The Playwright driver does not run (%v)\n", err)
	return fetchDriver(ctx, output, options, version)
}

// fetchDriver replaces what is in place only with a whole driver. It goes through npm where it can,
// since npm knows the user's registry and proxy.
func fetchDriver(ctx context.Context, output io.Writer, options *playwright.RunOptions, version string) error {
	folder := options.DriverDirectory
	fmt.Fprintf(output, "Fetching the Playwright driver %s into %s\n", version, folder)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(folder, "draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	drafted := *options
	drafted.DriverDirectory = filepath.Join(draft, "driver")
	if _, err := exec.LookPath("npm"); err == nil && os.Getenv(nodeVariable) != "" {
		if err := unpackFromNPM(ctx, output, draft, drafted.DriverDirectory, version); err != nil {
			return err
		}
	}
	if err := playwright.Install(&drafted); err != nil {
		return fmt.Errorf("%w; with Node.js %d or later and npm on PATH, only npm's registry is needed", err, oldestNode)
	}
	return moveEntries(drafted.DriverDirectory, folder)
}

func moveEntries(from, to string) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		place := filepath.Join(to, entry.Name())
		err = errors.Join(err, os.RemoveAll(place), os.Rename(filepath.Join(from, entry.Name()), place))
	}
	return err
}

func unpackFromNPM(ctx context.Context, output io.Writer, scratch, folder, version string) error {
	if err := run(ctx, output, "npm", "install", "--prefix", scratch, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "playwright-core@"+version); err != nil {
		return err
	}
	return errors.Join(os.Mkdir(folder, 0o755), os.Rename(filepath.Join(scratch, "node_modules", "playwright-core"), filepath.Join(folder, "package")))
}

func run(ctx context.Context, output io.Writer, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.Env = append(cmd.Environ(), "DEBIAN_FRONTEND=noninteractive")
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s %s: %w", name, args[0], err)
	}
	return nil
}
