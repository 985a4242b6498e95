package selftest

import (
	"context"
	"net/http/httptest"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/internal/planted"
	"example.com/mcpconform/harness/internal/testserver"
	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/report"
)

// ofMCP selects the checks that need no authorization server.
var ofMCP = []string{"mcp", "ext.tasks", "ext.ui", "compat.era", "compat.rpc", "compat.http", "compat.session", "compat.tools", "compat.stdio"}

// plantedTrials returns the trials on the test server.
func (s *Servers) plantedTrials() []Trial {
	var trials []Trial
	for _, f := range planted.All() {
		for _, transport := range (setting{over: f.Over}).transports() {
			trial := Trial{Name: f.Name, Summary: f.Summary, Check: f.Breaks, Stdio: transport == harness.Stdio}
			trial.Run = func(ctx context.Context) ([]report.Result, error) {
				return s.checkTestServer(ctx, f, transport, append(slices.Clone(f.Given), f.Name))
			}
			if f.Breaks != "" {
				trial.Control = func(ctx context.Context) ([]report.Result, error) {
					f := f
					f.Only = nil
					return s.checkTestServer(ctx, f, transport, f.Given)
				}
			}
			trials = append(trials, trial)
		}
	}
	return trials
}

// checkTestServer runs the trial's scenarios on a new test server with the named faults.
func (s *Servers) checkTestServer(ctx context.Context, f planted.Fault, transport harness.Transport, names []string) ([]report.Result, error) {
	options, err := planted.Options(names...)
	if err != nil {
		return nil, err
	}
	target := &harness.Target{
		HTTP: wire.NewClient(wire.Options{}), Tools: map[string]jsontext.Value{},
		Roles: f.NamedRoles(), ChangedResource: testserver.ChangedURI,
	}
	if _, named := target.Roles[harness.Changing]; !named {
		target.ChangedResource = ""
	}
	for _, name := range f.Tools {
		target.Tools[name] = nil
	}
	if transport == harness.Stdio {
		target.Command = &mcp.Command{Argv: slices.Concat(s.TestServer, names)}
	} else {
		defer serve(target, f.TwoUsers, options)()
	}
	suite := harness.Suite{Target: target, Register: func() { s.Register(target) }, Log: &wire.Log{}, Only: f.Only, SkipBrowser: true}
	switch {
	case f.Breaks != "":
		suite.Only = append([]string{f.Breaks}, f.Only...)
	case f.Only == nil:
		suite.Only = ofMCP
	}
	for _, revision := range f.Revisions {
		suite.Revisions = append(suite.Revisions, mcp.Revision(revision))
	}
	return suite.Run(ctx)
}

// serve starts a test server on loopback, and points the target at it.
func serve(target *harness.Target, twoUsers bool, options []testserver.Option) (stop func()) {
	var access login.Config
	if twoUsers {
		options = append([]testserver.Option{testserver.TwoUsers}, options...)
		target.Token, access.OtherToken = testserver.FirstToken, testserver.SecondToken
	}
	server := testserver.New(options...)
	listener := httptest.NewServer(testserver.AtPath(server.Handler()))
	target.URL = listener.URL + testserver.Path
	access.Endpoint, access.HTTP = target.URL, target.HTTP
	target.SignIn = login.NewSession(access)
	return func() {
		server.Close()
		listener.CloseClientConnections()
		listener.Close()
	}
}
