// Command mcpconform tells what is wrong with an MCP server or client.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/report"
)

// version is set when a release is linked.
var version = "dev"

// exitStatus ends the program with that status, once a command has said all there is to say.
type exitStatus int //nolint:errname // It is a status first.

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe, as after `| head`, must not end the program before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := rootCommand().ExecuteContext(ctx)
	status, reported := errors.AsType[exitStatus](err)
	if err != nil && ctx.Err() != nil {
		err = harness.ErrInterrupted
	}
	stop()
	if reported {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "mcpconform:", report.Inert(err.Error()))
		os.Exit(2)
	}
}
