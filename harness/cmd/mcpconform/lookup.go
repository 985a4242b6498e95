package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
)

// lookup is what `init` and `snapshot` share: they reach a server as `run` does, and only ask it things.
type lookup struct {
	foreign   foreignFlags
	revisions []mcp.Revision
	log       wire.Log
	// program is the stdio server's command, once choose has found it.
	program []string
}

// register adds the flags that say how to reach a server, and those of the common ones that are named.
func (l *lookup) register(cmd *cobra.Command, alsoCommon ...string) {
	http, common, own := l.foreign.httpFlags(), l.foreign.commonFlags(), pflag.NewFlagSet("own", pflag.ContinueOnError)
	for _, name := range append([]string{"timeout"}, alsoCommon...) {
		own.AddFlag(common.Lookup(name))
	}
	l.foreign.project.register(http, own)
	cmd.Flags().SortFlags, http.SortFlags = false, false
	cmd.Flags().AddFlagSet(http)
	cmd.Flags().AddFlagSet(own)
}

func (l *lookup) choose(cmd *cobra.Command, args []string) (err error) {
	l.program, err = l.foreign.project.choose(cmd, args, nil)
	switch {
	case err != nil:
		return err
	case len(l.program) > 0:
		return refuseFlags("a stdio server", l.foreign.project.http)
	case !cmd.Flags().Changed("url"):
		return errors.New("name the server by --url URL, --mcp-json FILE or -- COMMAND")
	}
	return nil
}

// connected does the work with a connection to the chosen server.
func (l *lookup) connected(cmd *cobra.Command, work func(context.Context, *mcp.Client) error) error {
	hideSettings(&l.log.Secrets, l.program, os.Environ())
	target, err := l.foreign.target(l.program, &l.log.Secrets)
	if err != nil {
		return err
	}
	target.Project = harness.Project{Revisions: l.revisions}
	return l.foreign.project.during(cmd, target, &l.log.Secrets, func() error {
		ctx := wire.WithLog(cmd.Context(), &l.log)
		defer signOut(cmd, target, &l.log.Secrets)
		defer target.Close(ctx)
		client, err := target.Open(ctx)
		// Taking the exchanges teaches the log the secrets of the sign-in.
		if l.log.Take(); err == nil {
			err = work(ctx, client)
		}
		if l.log.Take(); err != nil {
			return errors.New(wire.Excerpt(l.log.Secrets.Redact(err.Error()), 2000))
		}
		return nil
	})
}
