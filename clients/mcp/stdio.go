package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"example.com/mcpconform/clients/child"
	"example.com/mcpconform/clients/wire"
)

// exitWait is how long a process gets to leave after each polite request.
const exitWait = 500 * time.Millisecond

// ErrExited means that the server closed its stdout before it answered.
var ErrExited = errors.New("the server exited")

// Command starts a stdio server.
type Command struct {
	Argv []string
	// Env is the whole environment. Nil means that of this process.
	Env []string
	// Dir is the working directory. Empty means that of this process.
	Dir string
	// Timeout bounds one exchange; the default is wire.DefaultTimeout.
	Timeout time.Duration
}

// Process is a running stdio server.
type Process struct {
	cmd           *exec.Cmd
	timeout       time.Duration
	stdin, stdout *os.File
	stderr        child.Tail
	exited        chan struct{}
	stop          func()
	// client is the one that started the process.
	client *Client
	board  switchboard
}

func start(command *Command) (*Process, error) {
	// The pipes are our own, so that writes can time out and output outlives the process.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("open stdin: %w", err)
	}
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open stdout: %w", err), childIn.Close(), stdin.Close())
	}
	p := &Process{
		cmd:     exec.CommandContext(context.Background(), command.Argv[0], command.Argv[1:]...),
		timeout: cmp.Or(command.Timeout, wire.DefaultTimeout),
		stdin:   stdin, stdout: stdout,
		exited: make(chan struct{}),
	}
	p.stop = sync.OnceFunc(p.shutDown)
	p.cmd.Env, p.cmd.Dir = command.Env, command.Dir
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = childIn, childOut, &p.stderr, exitWait
	if err := errors.Join(child.Start(p.cmd), childIn.Close(), childOut.Close()); err != nil {
		return nil, errors.Join(fmt.Errorf("start the server: %w", err), stdin.Close(), stdout.Close())
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState keeps the outcome.
		close(p.exited)
	}()
	return p, nil
}

// serve begins to read what the process says to the client.
func (p *Process) serve(client *Client) {
	p.client = client
	p.board.named, p.board.latest = map[requestName]*Call{}, client.With(nil, nil)
	go p.readLines()
}

func (p *Process) hangUp() { p.stop() }

// write sends one line. A file takes one write at a time, so lines never mix.
func (p *Process) write(ctx context.Context, body []byte) error {
	_ = p.stdin.SetWriteDeadline(time.Now().Add(p.timeout)) // Windows pipes have no deadlines.
	written := make(chan error, 1)
	go func() {
		_, err := p.stdin.Write(append(slices.Clip(body), '\n'))
		written <- err
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-written:
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return fmt.Errorf("%w: the server does not read its stdin", wire.ErrTimeout)
		case err != nil:
			return p.exitError()
		}
		return nil
	}
}

// CloseInput closes the server's stdin, which asks it to exit.
func (p *Process) CloseInput() { _ = p.stdin.Close() }

// ExitsWithin waits for the process to end, and reports whether it did.
func (p *Process) ExitsWithin(wait time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(wait):
	}
	// Where both were ready, as with no wait at all, the choice above was random.
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *Process) exitError() error {
	if !p.ExitsWithin(2 * exitWait) {
		return fmt.Errorf("%w: it closed its stdin or stdout", ErrExited)
	}
	return fmt.Errorf("%w (%s); its stderr ends with %q", ErrExited, p.cmd.ProcessState, p.stderr.String())
}

// shutDown follows the order that the specification gives: stdin, SIGTERM, SIGKILL.
func (p *Process) shutDown() {
	p.CloseInput()
	if !p.ExitsWithin(exitWait) {
		child.Terminate(p.cmd.Process)
		p.ExitsWithin(exitWait)
	}
	child.Kill(p.cmd.Process)
	<-p.exited
	_ = p.stdout.Close()
}
