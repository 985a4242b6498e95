package clientcheck

import (
	"context"
	"errors"
	"os/exec"
	"strings"

	"example.com/mcpconform/harness/internal/contract"
	"example.com/mcpconform/harness/internal/helper"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:        "client.stdio.stderr",
	Completes: []*Situation{loudStderr},
	Flaws: []Flaw{{
		Name: "fears-stderr", Summary: "takes output on the server's stderr for a failure",
		Client: afterStdioErrand(func(server *exec.Cmd) error {
			output, err := server.CombinedOutput()
			if len(output) > 0 {
				return errors.New("the server has written to stderr")
			}
			return err
		}),
	}},
})

var loudStderr = &Situation{
	Name: "loud-stderr", Summary: "is a stdio server that writes more to stderr than a pipe holds",
	TestServer: testserver.All(), Stdio: true, Process: helper.Behaviour{Stderr: 200 << 10},
}

// afterStdioErrand is a client that starts a stdio server once more, and handles that process itself.
func afterStdioErrand(handle func(server *exec.Cmd) error) func(contract.Client) contract.Client {
	return func(example contract.Client) contract.Client {
		return func(ctx context.Context, errand contract.Errand) error {
			if err := example(ctx, errand); err != nil || strings.HasPrefix(errand.Server, "http") {
				return err
			}
			return handle(exec.CommandContext(ctx, errand.Server))
		}
	}
}
