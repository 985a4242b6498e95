package project

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"example.com/mcpconform/clients/child"
	"example.com/mcpconform/clients/wire"
)

const (
	pollInterval = 50 * time.Millisecond
	// stopGrace is how long a server may take to end before it is killed.
	stopGrace   = 3 * time.Second
	shownOutput = 8 << 10
)

// Launch says how to start an HTTP server, and where it will answer.
type Launch struct {
	Argv, Env []string
	Dir       string
	URL       string
	HTTP      *http.Client
	Timeout   time.Duration
	// Secrets are kept out of the output that is shown.
	Secrets *wire.Secrets
}

// Started is a running server.
type Started struct {
	launch Launch
	cmd    *exec.Cmd
	output child.Tail
	exited chan struct{}
}

// Start runs the command, and returns once the server answers.
func (l Launch) Start(ctx context.Context) (*Started, error) {
	// Otherwise the new server would fail to listen, and an old one would be checked in its place.
	if l.answers(ctx) == nil {
		return nil, errors.New("something already answers at the server's address: stop it, or check it as it is with --start ''")
	}
	s := &Started{launch: l, exited: make(chan struct{}), output: child.Tail{Size: shownOutput}}
	s.cmd = exec.CommandContext(context.WithoutCancel(ctx), l.Argv[0], l.Argv[1:]...)
	s.cmd.Env, s.cmd.Dir = l.Env, l.Dir
	s.cmd.Stdout, s.cmd.Stderr, s.cmd.WaitDelay = &s.output, &s.output, time.Second
	if err := child.Start(s.cmd); err != nil {
		return nil, fmt.Errorf("cannot start the server: %w", err)
	}
	go func() {
		_ = s.cmd.Wait() // ProcessState keeps the outcome.
		close(s.exited)
	}()
	if err := s.await(ctx); err != nil {
		s.end()
		return nil, s.withOutput(err)
	}
	return s, nil
}

// answers takes any answer but a gateway's error for a sign that the server is up.
func (l Launch) answers(ctx context.Context) error {
	response, err := wire.Do(ctx, l.HTTP, wire.Request{Method: http.MethodOptions, URL: l.URL})
	if err == nil && response.Status >= http.StatusBadGateway && response.Status <= http.StatusGatewayTimeout {
		return fmt.Errorf("status %d", response.Status)
	}
	return err
}

func (s *Started) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.launch.Timeout)
	defer cancel()
	cause := wire.ErrTimeout
	for {
		err := s.launch.answers(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			cause = err
		}
		select {
		case <-s.exited:
			return fmt.Errorf("the start command ended (%s) before the server answered", s.cmd.ProcessState)
		case <-ctx.Done():
			return fmt.Errorf("the server did not answer within %s (see --start-timeout): %s", s.launch.Timeout, s.launch.Secrets.Redact(cause.Error()))
		case <-time.After(pollInterval):
		}
	}
}

// Stop ends the server and all that it started. The error says that it had died before, and with what output.
func (s *Started) Stop() error {
	select {
	case <-s.exited:
		s.end()
		return s.withOutput(fmt.Errorf("the server ended (%s) while it was in use", s.cmd.ProcessState))
	default:
		s.end()
		return nil
	}
}

func (s *Started) end() {
	child.Terminate(s.cmd.Process)
	select {
	case <-s.exited:
	case <-time.After(stopGrace):
	}
	child.Kill(s.cmd.Process)
	<-s.exited
}

func (s *Started) withOutput(err error) error {
	if s.output.String() == "" {
		return fmt.Errorf("%w; it printed nothing", err)
	}
	var shown strings.Builder
	for line := range strings.Lines(s.launch.Secrets.Redact(s.output.String())) {
		shown.WriteString("\n  | " + wire.Excerpt(line, 500))
	}
	return fmt.Errorf("%w; its last output:%s", err, shown.String())
}
