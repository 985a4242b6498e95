package selftest

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/fault"
	"example.com/mcpconform/harness/product"
	"example.com/mcpconform/harness/reference"
	"example.com/mcpconform/harness/report"
)

// Servers makes the trials of the checks on servers: the reference server behind each fault of the
// proxy, and the test server with each of its own.
type Servers struct {
	Lab *reference.Lab
	// Register declares the scenarios of the standards.
	Register func(*harness.Target)
	// Filter is a command that runs fault.Filter. It is given the faults' names, joined by
	// commas, and then the server's command.
	Filter []string
	// TestServer is a command that serves the test server on stdio. It is given the faults' names.
	TestServer []string
}

// Trials returns one trial for each fault and variation, and a second on stdio for some. Only
// running them needs the fields of s.
func (s *Servers) Trials() []Trial {
	var trials []Trial
	for _, f := range fault.All() {
		setting := settings[f.Name]
		for _, transport := range setting.transports() {
			trials = append(trials, s.trial(f, setting, transport))
		}
	}
	return append(trials, s.plantedTrials()...)
}

func (s *Servers) trial(f fault.Fault, setting setting, transport harness.Transport) Trial {
	trial := Trial{Name: f.Name, Summary: f.Summary, Check: f.Breaks, Stdio: transport == harness.Stdio}
	if f.Breaks != "" {
		setting.only = []string{f.Breaks}
		trial.Control = func(ctx context.Context) ([]report.Result, error) {
			return s.check(ctx, setting, transport, setting.given)
		}
	}
	trial.Run = func(ctx context.Context) ([]report.Result, error) {
		return s.check(ctx, setting, transport, append(slices.Clone(setting.given), f.Name))
	}
	return trial
}

// check runs scenarios on a new reference server behind the named faults.
func (s *Servers) check(ctx context.Context, setting setting, transport harness.Transport, names []string) (_ []report.Result, err error) {
	faults, err := fault.Named(names...)
	if err != nil {
		return nil, err
	}
	var proxy fault.Proxy
	proxy.Set(faults...)
	server, err := s.Lab.Start(ctx, reference.Options{Demo: true, Front: proxy.Front, Configure: setting.configure})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	stage := product.Stage{Lab: s.Lab, Shared: server, HTTP: wire.NewClient(wire.Options{Patience: setting.patience})}
	target, err := stage.Target(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.narrow(target, transport, names); err != nil {
		return nil, err
	}
	if setting.tool != "" {
		target.Tools = map[string]jsontext.Value{setting.tool: nil}
	}
	if setting.prepare != nil {
		setting.prepare(target)
	}
	suite := harness.Suite{
		Target: target, Register: func() { s.Register(target) }, Log: &wire.Log{},
		Only: setting.only, Revisions: setting.revisions, SkipBrowser: true,
	}
	return suite.Run(ctx)
}

// narrow leaves the target one transport.
func (s *Servers) narrow(target *harness.Target, transport harness.Transport, names []string) error {
	switch {
	case transport == harness.HTTP:
		target.Command = nil
	case target.Command == nil:
		return reference.ErrNoBinary
	default:
		target.URL = ""
		if len(names) > 0 {
			target.Command.Argv = slices.Concat(s.Filter, []string{strings.Join(names, ",")}, target.Command.Argv)
		}
	}
	return nil
}
