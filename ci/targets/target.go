package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/mxschmitt/playwright-go"

	"example.com/mcpconform/clients/child"
	"example.com/mcpconform/clients/driver"
	"example.com/mcpconform/harness/report"
)

const (
	installed = ".tools/targets"
	address   = "localhost:3000"
)

// target is a third-party server, and how it is checked.
type target struct {
	Name  string   `toml:"name"`
	Title string   `toml:"title"`
	Serve []string `toml:"serve"`
	Stdio []string `toml:"stdio"`
	Flags []string `toml:"flags"`
}

// isolated prepares a command that runs beside the target, in a namespace of their own.
func (t target) isolated(ctx context.Context, command []string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The driver lives in the user's cache, and the namespace has another HOME.
	browser := &playwright.RunOptions{}
	if _, err := playwright.NewDriver(browser); err != nil {
		return nil, fmt.Errorf("locating the Playwright driver: %w", err)
	}
	settings := []string{
		"PLAYWRIGHT_DRIVER_PATH=" + browser.DriverDirectory, "FASTMCP_CHECK_FOR_UPDATES=off",
		"MCPCONFORM_USER=reader", "MCPCONFORM_PASSWORD=any-password-will-do", "ROBOT_SECRET=the-secret-of-the-robot",
	}
	return exec.CommandContext(ctx, "ci/interop/isolated", slices.Concat(settings, []string{self, "-inside", "-with", t.Name, "--"}, command)...), nil
}

// serveDuring starts the server, if it has an address, and runs the command. The end of the namespace ends the server.
func (t target) serveDuring(ctx context.Context, command []string) error {
	if err := errors.Join(driver.CheckIsolation(), os.Chdir(installed)); err != nil {
		return err
	}
	if t.Serve != nil {
		var output child.Tail
		server := exec.CommandContext(ctx, t.Serve[0], t.Serve[1:]...)
		server.Stdout, server.Stderr = &output, &output
		if err := server.Start(); err != nil {
			return err
		}
		if err := awaitListener(ctx); err != nil {
			return fmt.Errorf("%w; the server's output ends with:\n%s", err, &output)
		}
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

func awaitListener(ctx context.Context) error {
	deadline := time.Now().Add(90 * time.Second)
	for {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			return connection.Close()
		}
		if time.Now().After(deadline) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// check runs mcpconform on the target, and keeps its output and reports.
func (t target) check(ctx context.Context) (*report.Report, error) {
	file, err := filepath.Abs(filepath.Join(reports, t.Name))
	if err != nil {
		return nil, err
	}
	server := []string{"--url", "http://" + address + "/mcp"}
	if t.Stdio != nil {
		server = append([]string{"--"}, t.Stdio...)
	}
	// The timeout is generous, for a busy machine.
	run := []string{"mcpconform", "run", "--timeout", "30s", "--json", file + ".json", "--html", file + ".html"}
	cmd, err := t.isolated(ctx, slices.Concat(run, t.Flags, server))
	if err = errors.Join(err, os.RemoveAll(file+".json")); err != nil {
		return nil, err
	}
	output, runErr := cmd.CombinedOutput()
	text, err := os.ReadFile(file + ".json")
	if err = errors.Join(err, os.WriteFile(file+".txt", output, 0o666)); err != nil {
		return nil, fmt.Errorf("no report: %w", errors.Join(runErr, err))
	}
	var outcome report.Report
	return &outcome, json.Unmarshal(text, &outcome)
}
