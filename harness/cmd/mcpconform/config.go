package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/mcpconform/clients/config"
	"example.com/mcpconform/harness/reference"
)

type configFlags struct {
	url, database, command string
	oauth, stdio, bare     bool
}

func configCommand() *cobra.Command {
	var f configFlags
	clients := strings.Join(config.Names(), ", ")
	cmd := &cobra.Command{
		Use:   "config CLIENT",
		Short: "Print a client's configuration for obop, and where it goes",
		Long:  "Print a client's configuration for obop, and where it goes. It holds no secret.\n\nClients: " + clients,
		Example: "  mcpconform config cursor\n  mcpconform config codex --url https://obop.example.com/mcp --oauth\n" +
			"  mcpconform config claude-desktop --stdio",
		ValidArgs: config.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one client: " + clients)
			}
			server, err := f.server()
			if err != nil {
				return err
			}
			setup, err := config.For(args[0], server)
			if err != nil {
				return err
			}
			text := setup.String()
			if f.bare {
				text = setup.Text + "\n"
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.url, "url", config.DefaultURL, "the server's `URL`")
	flags.BoolVar(&f.oauth, "oauth", false, "sign in through the browser, instead of sending a token")
	flags.BoolVar(&f.stdio, "stdio", false, "have the client start obop, instead of connecting to a running one")
	flags.StringVar(&f.database, "db", "", "with --stdio, the database `URL` (default $OBOP_DATABASE_URL, else sqlite://obop.db)")
	flags.StringVar(&f.command, "command", "", "with --stdio, the `PATH` of obop (default the installed one)")
	flags.BoolVar(&f.bare, "bare", false, "print the configuration alone")
	cmd.MarkFlagsMutuallyExclusive("stdio", "url")
	cmd.MarkFlagsMutuallyExclusive("stdio", "oauth")
	return cmd
}

func (f configFlags) server() (config.Server, error) {
	if !f.stdio {
		if f.database != "" || f.command != "" {
			return config.Server{}, errors.New("--db and --command need --stdio")
		}
		return config.Remote(f.url, f.oauth)
	}
	installed, _ := reference.FindBinary() // the client may be on another machine
	command := cmp.Or(f.command, installed, config.DefaultCommand)
	if filepath.Base(command) != command && !strings.HasPrefix(command, "~") { // Stdio refuses the latter
		var err error
		if command, err = filepath.Abs(command); err != nil {
			return config.Server{}, err
		}
	}
	return config.Stdio(command, cmp.Or(f.database, os.Getenv(config.DatabaseVariable), "sqlite://obop.db"), os.Getenv(config.KeyVariable) != "")
}
