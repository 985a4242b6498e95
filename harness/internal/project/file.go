// Package project reads what a server's author keeps beside it: the project file, with its settings
// and cases, and the configuration of a client. It also starts the server, and drafts a first project file.
package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"example.com/mcpconform/harness"
)

// DefaultFile is read from the current folder.
const DefaultFile = "mcpconform.toml"

// The keys that are not read as flags.
const (
	caseKey    = "case"
	commandKey = "command"
	startKey   = "start"
	envKey     = "env"
)

// commandLineOnly are the flags that make no sense in a file. A file that wrote its baseline would accept everything.
var commandLineOnly = []string{"config", "help", "write-baseline"}

// File is a project file. Its variables are looked up only for the parts that are used.
type File struct {
	path   string
	values map[string]any
	lines  map[place]int
}

// Read reads a project file whose keys are the names of the flags.
func Read(path string, flags *pflag.FlagSet) (*File, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path}
	if err := toml.Unmarshal(text, &f.values); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("%s:%d: %w%s", path, line, err, pastedFromAPage(text, line))
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.lines = keyLines(text)
	known := []string{caseKey, commandKey, envKey}
	flags.VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	known = slices.DeleteFunc(known, func(key string) bool { return slices.Contains(commandLineOnly, key) })
	return f, errors.Join(f.checkKeys(known), f.checkCaseKeys(known))
}

// pastedFromAPage names characters that look like TOML's own, and that the parser's message garbles.
func pastedFromAPage(text []byte, line int) string {
	if lines := bytes.Split(text, []byte("\n")); line <= len(lines) && bytes.ContainsAny(lines[line-1], "\u00a0“”‘’") {
		return "; the line has a no-break space or curly quotes"
	}
	return ""
}

func (f *File) checkKeys(known []string) error {
	var faults []error
	for _, key := range f.keys() {
		switch {
		case slices.Contains(commandLineOnly, key):
			faults = append(faults, f.errorAt(place{key: key}, "%s belongs on the command line", key))
		case !slices.Contains(known, key):
			faults = append(faults, f.errorAt(place{key: key}, "unknown key %.80q; the nearest is %q", key, nearest(key, known)))
		}
	}
	return errors.Join(faults...)
}

// keys lists the keys at the top, in the order of the file.
func (f *File) keys() []string {
	return slices.SortedFunc(maps.Keys(f.values), func(a, b string) int {
		return cmp.Or(f.line(place{key: a})-f.line(place{key: b}), cmp.Compare(a, b))
	})
}

func (f *File) line(at place) int {
	return cmp.Or(f.lines[at], f.lines[place{caseNumber: at.caseNumber}], f.lines[place{key: caseKey}], 1)
}

func (f *File) errorAt(at place, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", f.path, f.line(at), fmt.Errorf(format, args...))
}

// Dir is the folder in which the file's commands run, and from which its paths lead.
func (f *File) Dir() string { return filepath.Dir(f.path) }

// Has reports whether the file holds a key.
func (f *File) Has(key string) bool { return f.values[key] != nil }

// Apply gives a flag the file's value, unless it has one. The flag then counts as changed, but its
// set does not list it as given, so a command that is rebuilt from the set stays as short as it was typed.
func (f *File) Apply(flag *pflag.Flag) error {
	if flag.Changed || !f.Has(flag.Name) || flag.Name == startKey {
		return nil
	}
	at := place{key: flag.Name}
	values, err := flagValues(flag, f.values[flag.Name])
	if err != nil {
		return f.errorAt(at, "%s %w", flag.Name, err)
	}
	var variables expander
	if values = variables.expandAll(values); variables.err != nil {
		return f.errorAt(at, "%w", variables.err)
	}
	for _, value := range values {
		if kind, _ := pflag.UnquoteUsage(flag); (kind == "file" || kind == "folder") && value != "" {
			value = within(f.Dir(), value)
		}
		if err := flag.Value.Set(value); err != nil {
			return f.errorAt(at, "%s: %w", flag.Name, err)
		}
		flag.Changed = true
	}
	return nil
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Names under which a value is taken for a secret, which a committed file must not hold.
var (
	secretHeader   = regexp.MustCompile(`(?i)^[^:]*(?:authorization|cookie|token|secret|password|key)\s*:`)
	secretVariable = regexp.MustCompile(`(?i)(?:token|secret|password|(?:^|_|api)key)$`)
)

// flagValues spells a value as the command line would.
func flagValues(flag *pflag.Flag, value any) ([]string, error) {
	items, isList := value.([]any)
	if _, repeatable := flag.Value.(pflag.SliceValue); isList && !repeatable {
		return nil, errors.New("takes one value, not a list")
	}
	if !isList {
		items = []any{value}
	}
	values := make([]string, len(items))
	for i, item := range items {
		switch item.(type) {
		case map[string]any, []any:
			return nil, errors.New("takes text, as on the command line, and not a table")
		}
		values[i] = fmt.Sprint(item)
		if flag.Name == "header" && secretHeader.MatchString(values[i]) && !reference.MatchString(values[i]) {
			return nil, errors.New(`holds a secret: take it from a variable, as in "X-Api-Key: ${API_KEY}"`)
		}
	}
	return values, nil
}

// Command returns the stdio server's command, or nil.
func (f *File) Command() ([]string, error) { return f.words(commandKey) }

// Start returns the command that starts the HTTP server, or nil.
func (f *File) Start() ([]string, error) { return f.words(startKey) }

func (f *File) words(key string) ([]string, error) {
	if !f.Has(key) {
		return nil, nil
	}
	words, ok := texts(f.values[key])
	if _, isList := f.values[key].([]any); !ok || !isList || len(words) == 0 {
		return nil, f.errorAt(place{key: key}, `%s must be a list of strings, such as ["node", "server.js"]`, key)
	}
	var variables expander
	if words = variables.expandAll(words); variables.err != nil {
		return nil, f.errorAt(place{key: key}, "%w", variables.err)
	}
	return words, nil
}

// texts reads a string or a list of strings.
func texts(value any) ([]string, bool) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	words := make([]string, len(items))
	for i, item := range items {
		var isText bool
		if words[i], isText = item.(string); !isText {
			return nil, false
		}
	}
	return words, true
}

// Env returns the variables that are added for the server, as NAME=value.
func (f *File) Env() ([]string, error) {
	at := place{key: envKey}
	table, isTable := f.values[envKey].(map[string]any)
	if f.Has(envKey) && !isTable {
		return nil, f.errorAt(at, `env must be a table, such as { PORT = "3000" }`)
	}
	var variables expander
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(table)) {
		switch table[name].(type) {
		case map[string]any, []any:
			return nil, f.errorAt(at, "env: %.80s takes one value; other keys must stand above [env]", name)
		}
		value := fmt.Sprint(table[name])
		if secretVariable.MatchString(name) && value != "" && !reference.MatchString(value) {
			return nil, f.errorAt(at, `env: %.80s holds a secret: take it from a variable, as in "${%[1]s}"`, name)
		}
		settings = append(settings, name+"="+variables.expand(value))
	}
	if variables.err != nil {
		return nil, f.errorAt(at, "%w", variables.err)
	}
	return settings, nil
}

// Cases returns the cases in the order of the file.
func (f *File) Cases() ([]harness.Case, error) {
	var cases []harness.Case
	for i, table := range f.caseTables() {
		c, err := f.readCase(i+1, table, cases)
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	return cases, nil
}
