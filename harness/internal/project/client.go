package project

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/joho/godotenv"
	"github.com/tailscale/hujson"
)

// Server is a server as a client's configuration describes it. It has a URL or a Command.
type Server struct {
	URL string
	// Headers are of the form "Name: value".
	Headers []string
	Command []string
	// Env holds the variables to add, as NAME=value.
	Env []string
	Dir string
}

type serverEntries map[string]jsontext.Value

// clientFile has the places in which clients keep their servers.
type clientFile struct {
	// Claude, Cursor and most others.
	MCPServers serverEntries `json:"mcpServers"`
	// VS Code's mcp.json, and its settings.json in both spellings.
	Servers serverEntries `json:"servers"`
	Dotted  serverEntries `json:"mcp.servers"`
	MCP     struct {
		Servers serverEntries `json:"servers"`
	} `json:"mcp"`
	// Claude Code's ~/.claude.json, by the project's folder.
	Projects map[string]struct {
		MCPServers serverEntries `json:"mcpServers"`
	} `json:"projects"`
}

type serverEntry struct {
	Type      string            `json:"type"`
	URL       string            `json:"url"`
	ServerURL string            `json:"serverUrl"`
	HTTPURL   string            `json:"httpUrl"`
	Headers   map[string]scalar `json:"headers"`
	Command   string            `json:"command"`
	Args      []scalar          `json:"args"`
	Env       map[string]scalar `json:"env"`
	EnvFile   string            `json:"envFile"`
	Cwd       string            `json:"cwd"`
}

// scalar is a string, or a number or boolean that stands for its own spelling.
type scalar string

func (s *scalar) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	switch kind := token.Kind(); {
	case err != nil:
		return err
	case kind == '{' || kind == '[':
		return errors.New("a string is needed")
	case kind != 'n':
		*s = scalar(token.String())
	}
	return nil
}

// maxBrackets keeps the parser of comments, which is recursive, from a file of nothing but brackets.
const maxBrackets = 100_000

// FromClient reads one server from a client's configuration. The name may be empty if there is only one.
// The headers that the caller has values for are left out, so their variables need not be set.
func FromClient(path, name string, ownHeaders []string) (Server, error) {
	text, err := ReadText(path)
	if err != nil {
		return Server{}, err
	}
	server, err := serverIn(text, name, workspaceOf(path), ownHeaders)
	if err != nil {
		return Server{}, fmt.Errorf("%s: %w", path, err)
	}
	return server, nil
}

func serverIn(text []byte, name, workspace string, ownHeaders []string) (Server, error) {
	if strings.Count(string(text), "[")+strings.Count(string(text), "{") > maxBrackets {
		return Server{}, fmt.Errorf("the file has more than %d objects and lists", maxBrackets)
	}
	// A comment on the last line needs a line end.
	text, err := hujson.Standardize(append(text, '\n'))
	if err != nil {
		return Server{}, withoutLiteral(err)
	}
	var file clientFile
	if err := json.Unmarshal(text, &file); err != nil {
		return Server{}, plainJSONError(err)
	}
	entries := serverEntries{}
	for _, more := range []serverEntries{file.Dotted, file.MCP.Servers, file.Servers, file.MCPServers, file.Projects[filepath.ToSlash(workspace)].MCPServers} {
		maps.Copy(entries, more)
	}
	if name, err = entries.choose(name); err != nil {
		return Server{}, err
	}
	var entry serverEntry
	if err := json.Unmarshal(entries[name], &entry); err != nil {
		return Server{}, fmt.Errorf("server %q: %w", name, plainJSONError(err))
	}
	maps.DeleteFunc(entry.Headers, func(header string, _ scalar) bool {
		return slices.ContainsFunc(ownHeaders, func(own string) bool { return strings.EqualFold(own, header) })
	})
	server, err := entry.resolve(workspace)
	if err != nil {
		return Server{}, fmt.Errorf("server %q: %w", name, err)
	}
	return server, nil
}

// withoutLiteral drops the value that a syntax error quotes, since it may be a secret.
func withoutLiteral(err error) error {
	if position, _, quotes := strings.Cut(err.Error(), "invalid literal"); quotes {
		return errors.New(position + "the value is not JSON; check its quotes and backslashes")
	}
	return err
}

// plainJSONError says where a value has the wrong type, without Go's names for types.
func plainJSONError(err error) error {
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("the value at %q has the wrong type", cmp.Or(wrong.JSONPointer, "/"))
	}
	return err
}

func (e serverEntries) choose(name string) (string, error) {
	names := slices.Sorted(maps.Keys(e))
	switch {
	case len(names) == 0:
		return "", errors.New(`there is no server under "mcpServers" or "servers"`)
	case name == "" && len(names) == 1:
		return names[0], nil
	case name == "":
		return "", fmt.Errorf("choose one of %q with --server", names)
	case e[name] == nil:
		return "", fmt.Errorf("there is no server %q, only %q", name, names)
	}
	return name, nil
}

// workspaceOf returns the project that a configuration belongs to. One that serves all of a user's
// projects belongs to the current folder.
func workspaceOf(path string) string {
	current, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	settings, _ := os.UserConfigDir()
	folder := filepath.Dir(within(current, path))
	if slices.Contains([]string{".vscode", ".cursor", ".gemini"}, filepath.Base(folder)) {
		folder = filepath.Dir(folder)
	}
	if folder == home || (settings != "" && strings.HasPrefix(folder, settings+string(filepath.Separator))) {
		return current
	}
	return folder
}

func (e serverEntry) resolve(workspace string) (Server, error) {
	home, _ := os.UserHomeDir()
	variables := expander{predefined: map[string]string{
		"workspaceFolder": workspace, "workspaceFolderBasename": filepath.Base(workspace), "CLAUDE_PROJECT_DIR": workspace,
		"userHome": home, "pathSeparator": string(filepath.Separator), "/": string(filepath.Separator),
	}}
	server := Server{URL: variables.expand(cmp.Or(e.HTTPURL, e.URL, e.ServerURL))}
	switch {
	case e.Type == "sse" || e.Type == "ws":
		return Server{}, fmt.Errorf("its type is %s, and only Streamable HTTP and stdio are checked", e.Type)
	case (cmp.Or(e.HTTPURL, e.URL, e.ServerURL) == "") == (e.Command == ""):
		return Server{}, errors.New(`it needs either "url" or "command"`)
	case e.Command == "":
		server.Headers = variables.expandAll(pairs(e.Headers, ": "))
		return server, variables.err
	}
	server.Command = []string{variables.expand(e.Command)}
	for _, argument := range e.Args {
		server.Command = append(server.Command, variables.expand(string(argument)))
	}
	server.Dir = within(workspace, variables.expand(e.Cwd))
	if e.EnvFile != "" {
		var err error
		if server.Env, err = readEnvFile(within(workspace, variables.expand(e.EnvFile))); err != nil {
			return Server{}, errors.Join(variables.err, fmt.Errorf("envFile: %w", err))
		}
	}
	server.Env = append(server.Env, variables.expandAll(pairs(e.Env, "="))...)
	return server, variables.err
}

func readEnvFile(path string) ([]string, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	values, err := godotenv.UnmarshalBytes(text)
	if err != nil {
		// The library's message quotes the file, which holds secrets.
		return nil, fmt.Errorf("%s has a line that is not NAME=value", path)
	}
	return pairs(values, "="), nil
}

func pairs[T ~string](values map[string]T, separator string) []string {
	var joined []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		joined = append(joined, name+separator+string(values[name]))
	}
	return joined
}
