package contract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"example.com/mcpconform/clients/child"
	"example.com/mcpconform/clients/errand"
	"example.com/mcpconform/clients/wire"
)

// Front stands between a client and everything that records or serves it.
type Front = func(http.Handler) http.Handler

// Adapter returns a command that keeps the named contract as a Client. The Front is nil if it needs none.
func Adapter(name string, argv []string) (Client, Front, error) {
	switch name {
	case "", "mcpconform":
		client, err := Program(argv)
		return client, nil, err
	case "official":
		return official(argv)
	}
	return nil, nil, fmt.Errorf("--adapter takes mcpconform or official, not %q", name)
}

// Program returns a command as a Client. It replaces {url} and {tool} in the arguments.
func Program(argv []string) (Client, error) {
	if err := findProgram(argv); err != nil {
		return nil, err
	}
	return func(ctx context.Context, e Errand) error {
		variables, err := e.variables()
		if err != nil {
			return err
		}
		filled, fill := slices.Clone(argv), strings.NewReplacer("{url}", e.Server, "{tool}", e.Tool)
		for i := 1; i < len(filled); i++ {
			filled[i] = fill.Replace(filled[i])
		}
		return run(ctx, filled, variables, e.script())
	}, nil
}

// Example is the example client, run in this process.
func Example(ctx context.Context, e Errand) error {
	variables, err := e.variables()
	if err != nil {
		return err
	}
	return errand.Follow(ctx, func(name string) string { return variables[name] }, e.script().Stdout())
}

func findProgram(argv []string) error {
	if len(argv) == 0 {
		return errors.New("starting the client: no command was given")
	}
	if _, err := exec.LookPath(argv[0]); err != nil {
		return fmt.Errorf("starting the client: %w", err)
	}
	return nil
}

func run(ctx context.Context, argv []string, variables map[string]string, script *Script) error {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = os.Environ()
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var tail child.Tail
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&tail, script.Stdout()), io.MultiWriter(&tail, script.Stderr())
	// Something that it started may hold on to the output.
	cmd.WaitDelay = 500 * time.Millisecond
	if err := child.Start(cmd); err != nil {
		return err
	}
	err := cmd.Wait()
	child.Kill(cmd.Process) // whatever it left behind
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case tail.String() == "":
		return err
	}
	return fmt.Errorf("%w; its output ends with: %s", err, wire.Excerpt(tail.String(), 1000))
}
