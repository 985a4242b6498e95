package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/mcpconform/harness/internal/project"
)

// projectFlags find the server and the settings that the command line does not spell out: in the
// project file, or in a client's configuration.
type projectFlags struct {
	config, mcpJSON, server string
	startLine               string
	startTimeout            time.Duration
	snapshotPath            string

	http *pflag.FlagSet
	// file is nil if none was read.
	file *project.File
	// The rest is what choose found. The server runs in dir, with env added to our variables.
	start, env []string
	dir        string
}

// register adds to the flags of HTTP servers and to those of any server.
func (p *projectFlags) register(http, common *pflag.FlagSet) {
	p.http = http
	http.StringVar(&p.startLine, "start", "", "start the server with this `command`, wait until --url answers, and stop it at the end")
	http.DurationVar(&p.startTimeout, "start-timeout", time.Minute, "wait this long for a started server")
	common.StringVar(&p.mcpJSON, "mcp-json", "", "take the server from this configuration `file` of Claude, Cursor or VS Code")
	common.StringVar(&p.server, "server", "", "the `name` of the server in --mcp-json, if it has several")
}

// registerFile makes a command read the project file.
func (p *projectFlags) registerFile(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.config, "config", project.DefaultFile, "read settings and cases from this project `file`; '' reads none")
}

// choose gives the flags their values from the files, and returns the command of a stdio server, or nil.
// The flags in unrelated show that the command line is about another server than the project's.
func (p *projectFlags) choose(cmd *cobra.Command, program []string, unrelated *pflag.FlagSet) (_ []string, err error) {
	if dash := cmd.ArgsLenAtDash(); (len(program) > 0) != (dash == 0) {
		return nil, errors.New("give an address as --url URL, or a stdio server as -- COMMAND")
	}
	flags := cmd.Flags()
	if p.start, err = splitCommand(p.startLine); err != nil {
		return nil, fmt.Errorf("--start: %w", err)
	}
	if p.config != "" && (flags.Changed("config") || unrelated == nil || refuseFlags("", unrelated) == nil) {
		p.file, err = project.Read(p.config, runCommand().Flags())
		if err != nil && (flags.Changed("config") || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
	}
	if p.file != nil {
		if program, err = p.applyFile(flags, program); err != nil {
			return nil, err
		}
	}
	switch {
	case p.mcpJSON != "" && (len(program) > 0 || flags.Changed("url")):
		return nil, errors.New("--mcp-json names the server, so give no address or command beside it")
	case p.mcpJSON != "":
		return p.applyClient(flags)
	case p.server != "":
		return nil, errors.New("--server needs --mcp-json")
	}
	return program, nil
}

// splitCommand splits at spaces outside quotes. It is no shell, so it refuses what only a shell would understand.
func splitCommand(line string) ([]string, error) {
	if filepath.Separator == '\\' {
		line = strings.ReplaceAll(line, `\`, `\\`)
	}
	words, err := shlex.Split(line)
	if slices.ContainsFunc(words, func(word string) bool { return slices.Contains([]string{"&&", "||", "|", "&", ";", ">"}, word) }) {
		return nil, errors.New("no shell runs this command; write sh -c '…' if it needs one")
	}
	return words, err
}

// serverKeys say which server is meant, so a server on the command line replaces them all.
var serverKeys = []string{"url", "mcp-json", "server"}

func (p *projectFlags) applyFile(flags *pflag.FlagSet, program []string) (_ []string, err error) {
	var overruled []string
	if len(program) > 0 || flags.Changed("url") || flags.Changed("mcp-json") {
		overruled = slices.Clone(serverKeys)
	} else if program, err = p.serverOfFile(flags); err != nil {
		return nil, err
	}
	if flags.Changed("token-env") || flags.Changed("token-file") {
		overruled = append(overruled, "token-env", "token-file")
	}
	if len(program) > 0 {
		p.http.VisitAll(func(flag *pflag.Flag) { overruled = append(overruled, flag.Name) })
	}
	if p.env, err = p.file.Env(); err != nil {
		return nil, err
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(overruled, flag.Name) {
			err = errors.Join(err, p.file.Apply(flag))
		}
	})
	return program, err
}

func (p *projectFlags) serverOfFile(flags *pflag.FlagSet) (program []string, err error) {
	named := slices.DeleteFunc([]string{"url", "command", "mcp-json"}, func(key string) bool { return !p.file.Has(key) })
	switch {
	case len(named) > 1, len(named) == 0 && (!p.file.Has("db") || p.file.Has("case")):
		return nil, fmt.Errorf("%s must name the server by exactly one of url, command and mcp-json", p.config)
	case p.file.Has("command") && p.file.Has("start"):
		return nil, fmt.Errorf("%s: start goes with url; a stdio server is started by its command", p.config)
	case !flags.Changed("start"):
		p.dir = p.file.Dir()
		if p.start, err = p.file.Start(); err != nil {
			return nil, err
		}
	}
	return p.file.Command()
}

func (p *projectFlags) applyClient(flags *pflag.FlagSet) ([]string, error) {
	var ownHeaders []string
	given, _ := flags.GetStringArray("header") // fails only without the flag
	for _, header := range given {
		name, _, _ := strings.Cut(header, ":")
		ownHeaders = append(ownHeaders, strings.TrimSpace(name))
	}
	if flags.Changed("token-env") || flags.Changed("token-file") {
		ownHeaders = append(ownHeaders, "Authorization")
	}
	server, err := project.FromClient(p.mcpJSON, p.server, ownHeaders)
	if err != nil {
		return nil, err
	}
	if server.Command != nil {
		p.dir, p.env = server.Dir, append(server.Env, p.env...)
		return server.Command, nil
	}
	err = setQuietly(flags, "url", server.URL)
	for _, header := range server.Headers {
		err = errors.Join(err, setQuietly(flags, "header", header))
	}
	return nil, err
}

// setQuietly sets a flag without its showing in the command that reruns a check.
func setQuietly(flags *pflag.FlagSet, name, value string) error {
	flag := flags.Lookup(name)
	flag.Changed = true
	return flag.Value.Set(value)
}

// locate checks that a command can be started. It makes the program's path, which leads from the
// server's folder, independent of the current one.
func (p *projectFlags) locate(argv []string) ([]string, error) {
	program, dir := argv[0], cmp.Or(p.dir, ".")
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("cannot start the server in its folder: %w", err)
	}
	if !filepath.IsAbs(program) && filepath.Base(program) != program && dir != "." {
		program, _ = filepath.Abs(filepath.Join(dir, program)) // If it fails, so does the search below.
	}
	switch _, err := exec.LookPath(program); {
	case err == nil:
		return append([]string{program}, argv[1:]...), nil
	// A line for a shell may hold a secret, so it is not quoted.
	case strings.ContainsAny(argv[0], " ="):
		return nil, errors.New("cannot start the server: its program was not found, and has a space or = in its name; " +
			"no shell runs it, so give each argument by itself, and set variables in the environment or under env")
	default:
		return nil, fmt.Errorf("cannot start the server: %w", err)
	}
}

func (p *projectFlags) environment() []string { return append(os.Environ(), p.env...) }
