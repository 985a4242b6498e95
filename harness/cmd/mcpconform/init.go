package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/internal/project"
)

// initialization is one invocation of `mcpconform init`.
type initialization struct {
	lookup
	draft project.Draft
	// variables stand in the file for what may be secret.
	variables []string
}

func initCommand() *cobra.Command {
	var i initialization
	cmd := &cobra.Command{
		Use:   "init [--url URL | -- COMMAND...]",
		Short: "Look at a server, and write a first " + project.DefaultFile,
		Long: "Calls a server's read-only tools with made-up arguments, and writes " + project.DefaultFile + " with the\n" +
			"flags that you gave and a case for each tool that worked. It never overwrites a file.",
		Example: "  mcpconform init --url http://localhost:3000/mcp --start 'npm start'\n" +
			"  mcpconform init -- node server.js",
		RunE: i.run,
	}
	i.register(cmd, "max-tools")
	return cmd
}

func (i *initialization) run(cmd *cobra.Command, args []string) error {
	if _, err := os.Lstat(project.DefaultFile); err == nil {
		return errors.New(project.DefaultFile + " exists, and is left as it is")
	}
	if err := i.choose(cmd, args); err != nil {
		return err
	}
	i.draft.Secrets = &i.log.Secrets
	err := i.connected(cmd, func(ctx context.Context, client *mcp.Client) error {
		return i.draft.AddCases(ctx, client, i.foreign.tools.most)
	})
	if err != nil {
		return err
	}
	if len(args) > 0 {
		i.draft.Set("command", true, i.withoutSecrets("command", args)...)
	}
	cmd.Flags().Visit(i.keep)
	file, err := os.OpenFile(project.DefaultFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(i.draft.String())
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Wrote %s with a case for %d of %d tools.\n", project.DefaultFile, i.draft.Cases, i.draft.Cases+i.draft.LeftOut)
	if i.variables != nil {
		fmt.Fprintln(out, "Values that may be secret were left out. Set these variables, or edit the file:", strings.Join(i.variables, ", "))
	}
	fmt.Fprintln(out, "Next: mcpconform run")
	return nil
}

// keep writes a flag of the command line into the file.
func (i *initialization) keep(flag *pflag.Flag) {
	values := []string{flag.Value.String()}
	list, repeatable := flag.Value.(pflag.SliceValue)
	if repeatable {
		values = list.GetSlice()
	}
	switch flag.Name {
	case "start":
		if start := i.foreign.project.start; len(start) > 0 {
			i.draft.Set(flag.Name, true, i.withoutSecrets(flag.Name, start)...)
		}
	case "header":
		var headers []string
		for _, header := range values {
			name, _, _ := strings.Cut(header, ":")
			headers = append(headers, name+": "+i.variable(name))
		}
		i.draft.Set(flag.Name, true, headers...)
	default:
		i.draft.Set(flag.Name, repeatable, i.withoutSecrets(flag.Name, values)...)
	}
}

func (i *initialization) withoutSecrets(key string, words []string) []string {
	kept := i.log.Secrets.RedactWords(words)
	for at, word := range words {
		switch {
		case kept[at] == word:
			kept[at] = project.Literal(word)
		case len(words) == 1:
			kept[at] = i.variable(key)
		default:
			kept[at] = i.variable(fmt.Sprint(key, " ", at+1))
		}
	}
	return kept
}

var betweenWords = regexp.MustCompile(`\W+`)

// variable returns a reference to a new variable.
func (i *initialization) variable(purpose string) string {
	name := "MCP_" + strings.ToUpper(betweenWords.ReplaceAllString(strings.TrimSpace(purpose), "_"))
	i.variables = append(i.variables, name)
	return "${" + name + "}"
}
