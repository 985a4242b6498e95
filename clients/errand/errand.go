// Package errand is a whole client that keeps the contract of `mcpconform client`: it connects,
// lists the tools, calls the named one, and then follows the steps that it was given.
package errand

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// Run does the errand, without steps. The server is an HTTP address, or the path of a stdio
// server. The clientID is a registration made beforehand, or empty.
func Run(ctx context.Context, server, tool, clientID string) error {
	variables := map[string]string{"MCPCONFORM_URL": server, "MCPCONFORM_TOOL": tool, "MCPCONFORM_CLIENT_ID": clientID}
	return Follow(ctx, func(name string) string { return variables[name] }, io.Discard)
}

// Follow does all that the variables of the contract ask for, and writes its report to output.
func Follow(ctx context.Context, getenv func(string) string, output io.Writer) error {
	steps, err := parseSteps(getenv("MCPCONFORM_STEPS"))
	if err != nil {
		return err
	}
	server, tool := getenv("MCPCONFORM_URL"), getenv("MCPCONFORM_TOOL")
	s := &session{
		config: mcp.Config{Command: &mcp.Command{Argv: []string{server}}},
		host:   newHost(strings.Fields(getenv("MCPCONFORM_WITHHOLD"))),
		report: newReport(output),
	}
	if strings.HasPrefix(server, "http") {
		web, release, err := signingIn(getenv, s.cache.clear)
		if err != nil {
			return err
		}
		defer release()
		s.config = mcp.Config{URL: server, HTTP: web}
	}
	if s.client, err = s.connect(ctx); err != nil {
		return err
	}
	defer func() { s.current().Close(ctx) }()
	names, err := s.listTools(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(names, tool) {
		return fmt.Errorf("the server lists no usable tool %s", tool)
	}
	if err := s.callAndNext(ctx, tool, nil); err != nil {
		return err
	}
	for i, step := range steps {
		values, err := s.follow(ctx, i, step)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		s.report.outcome(i, values, err)
	}
	return nil
}

// callAndNext calls a tool, and then all that its result lists under next, at the same time.
func (s *session) callAndNext(ctx context.Context, tool string, arguments jsontext.Value) error {
	result, err := s.callTool(ctx, tool, arguments)
	if err != nil {
		return err
	}
	var asked struct {
		Next []struct {
			Name      string         `json:"name"`
			Arguments jsontext.Value `json:"arguments"`
		} `json:"next"`
	}
	_ = wire.Decode(result.StructuredContent, &asked) // Any other structured content asks for nothing.
	var calls errgroup.Group
	for _, next := range asked.Next {
		calls.Go(func() error { return s.callAndNext(ctx, next.Name, next.Arguments) })
	}
	return calls.Wait()
}
