package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/internal/project"
)

// during starts the project's HTTP server, if it has a command for that, does the work, and stops the server.
func (p *projectFlags) during(cmd *cobra.Command, target *harness.Target, secrets *wire.Secrets, work func() error) error {
	hideSettings(secrets, p.start, p.env)
	if len(p.start) == 0 {
		return work()
	}
	if p.startTimeout <= 0 {
		return errors.New("--start-timeout must be above zero")
	}
	argv, err := p.locate(p.start)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Starting", wire.Excerpt(shellLine(p.start, secrets), 500))
	server, err := project.Launch{
		Argv: argv, Env: p.environment(), Dir: p.dir,
		URL: target.URL, HTTP: target.HTTP, Timeout: p.startTimeout, Secrets: secrets,
	}.Start(cmd.Context())
	if err != nil {
		return err
	}
	err = work()
	died := server.Stop()
	if _, onlyStatus := errors.AsType[exitStatus](err); onlyStatus && died != nil {
		return died
	}
	return errors.Join(err, died)
}
