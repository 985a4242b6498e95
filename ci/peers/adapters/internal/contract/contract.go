// Package contract keeps the contract of `mcpconform client`, apart from any SDK: the errand, the
// steps, their report, and the person who answers the server. docs/adapters.md describes it.
package contract

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// timeout limits a request. It ends a wait before the grader ends the program.
const timeout = 10 * time.Second

// RedirectURI is never loaded, since Authorize reads the redirect.
const RedirectURI = "http://127.0.0.1/callback"

// Object is a tool's arguments, or the content of a form.
type Object = map[string]any

// Session is an SDK's connection to the server. Its lists are those of a step's values.
type Session interface {
	List(ctx context.Context, name string) ([]string, error)
	// Call returns an error for a result with isError.
	Call(ctx context.Context, tool string, arguments Object) (texts []string, structured any, err error)
	Read(ctx context.Context, uri string) ([]string, error)
	Get(ctx context.Context, prompt string, arguments map[string]string) ([]string, error)
	Complete(ctx context.Context, prompt, argument, value string) ([]string, error)
	Listen(ctx context.Context, filter Filter) error
	RootAdded(ctx context.Context, uri string) error
	Close() error
}

// Connect opens a session to the server, which is an HTTP address or the path of a stdio server.
type Connect func(ctx context.Context, server string, host *Host) (Session, error)

// Main does the errand and the steps. It exits with status 1 if the errand fails.
func Main(connect Connect) {
	if err := run(context.Background(), connect); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, connect Connect) error {
	host := newHost()
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("MCPCONFORM_STEPS"), "[]")), &host.steps); err != nil {
		return fmt.Errorf("reading MCPCONFORM_STEPS: %w", err)
	}
	open := func(ctx context.Context) (Session, error) { return connect(ctx, os.Getenv("MCPCONFORM_URL"), host) }
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	session, err := open(limited)
	if err != nil {
		return err
	}
	defer session.Close()

	limited, cancel = context.WithTimeout(ctx, timeout)
	defer cancel()
	tools, err := session.List(limited, "tools")
	if err != nil {
		return err
	}
	tool := os.Getenv("MCPCONFORM_TOOL")
	if !slices.Contains(tools, tool) {
		return fmt.Errorf("the server lists no tool %s", tool)
	}
	if err := callAndNext(ctx, session, step{Name: tool}); err != nil {
		return err
	}
	for i, step := range host.steps {
		values, err := step.follow(ctx, session, host, open)
		reportStep(i, values, err)
	}
	return nil
}

// callAndNext calls a tool, and then all that its result lists under next, at the same time.
func callAndNext(ctx context.Context, session Session, call step) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, structured, err := session.Call(limited, call.Name, call.arguments())
	if err != nil {
		return err
	}
	var asked struct{ Next []step }
	_ = convert(structured, &asked) // Any other structured content asks for nothing.
	var calls errgroup.Group
	for _, next := range asked.Next {
		calls.Go(func() error { return callAndNext(ctx, session, next) })
	}
	return calls.Wait()
}

// convert gives a type to what an SDK has decoded without one.
func convert(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// Authorize stands for the browser, and returns the query of the redirect. The grader consents at once.
func Authorize(ctx context.Context, address string) (url.Values, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	answer, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	location, err := answer.Location()
	if err != nil {
		return nil, err
	}
	return location.Query(), nil
}
