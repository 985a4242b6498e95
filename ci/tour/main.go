// Command tour has the clients of the official SDKs use every feature of the selftest's test server,
// which shows that the server that our checks call correct is correct to others too. ci/tour/run starts it.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/mcpconform/clients/driver"
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// timeLimit ends a tour in which a result or a notification never comes.
const timeLimit = time.Minute

type client struct {
	name    string
	command []string
	// lacks is a method of the steps that the SDK does not have.
	lacks string
}

var clients = []client{
	{name: "Go SDK", command: []string{".tools/tour-bin/gosdk"}, lacks: "task"},
	{name: "TypeScript SDK", command: []string{"node", "ci/tour/typescript.mjs"}},
}

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "tour:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if err := driver.CheckIsolation(); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 1)
	for _, c := range clients {
		for _, revision := range mcp.Revisions() {
			for _, transport := range []string{"http", "stdio"} {
				group.Go(func() error {
					if err := c.tour(ctx, revision, transport); err != nil {
						fmt.Printf("FAIL %-14s %s %s: %v\n", c.name, revision, transport, err)
						return errors.New("a client did not complete its tour")
					}
					fmt.Printf("ok   %-14s %s %s\n", c.name, revision, transport)
					return nil
				})
			}
		}
	}
	return group.Wait()
}

func (c client) tour(ctx context.Context, revision mcp.Revision, transport string) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	server := []string{"mcpconform", "selftest", "serve"}
	if transport == "http" {
		address, err := serve(ctx, append(server, "--http"))
		if err != nil {
			return fmt.Errorf("starting the test server: %w", err)
		}
		server = []string{address}
	}
	taken := slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
		return s.Method == c.lacks || revision < s.since || (s.until != "" && revision > s.until)
	})
	wants := []string{`^revision: "` + string(revision)}
	for _, s := range taken {
		wants = append(wants, s.wants...)
	}
	script, err := json.Marshal(taken)
	if err != nil {
		return err
	}
	return expect(ctx, slices.Concat(c.command, []string{string(revision), string(script)}, server), wants)
}

// serve starts a server that lasts as long as ctx, and returns the address that it prints.
func serve(ctx context.Context, command []string) (string, error) {
	server := exec.CommandContext(ctx, command[0], command[1:]...)
	stdout, err := server.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	address, err := bufio.NewReader(stdout).ReadString('\n')
	return strings.TrimSpace(address), err
}

// expect runs a client until each pattern has matched a line, and then closes its stdin, on which it must end well.
func expect(ctx context.Context, command, wants []string) error {
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Stderr = os.Stderr
	stdin, err := process.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	var unexpected []string
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		before := len(wants)
		wants = slices.DeleteFunc(wants, func(want string) bool { return regexp.MustCompile(want).MatchString(lines.Text()) })
		if len(wants) == before && !strings.HasPrefix(lines.Text(), "notifications/") {
			unexpected = append(unexpected, wire.Excerpt(lines.Text(), 400))
		}
		if len(wants) == 0 || unexpected != nil {
			_ = stdin.Close() // Wait reports what matters.
		}
	}
	if err := process.Wait(); err != nil || len(wants) > 0 || unexpected != nil {
		return fmt.Errorf("it ended with %s\n  missing: %s\n  unexpected: %s",
			process.ProcessState, strings.Join(wants, "\n    "), strings.Join(unexpected, "\n    "))
	}
	return nil
}
