package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

// caseKeys says how each key of a case is read. An error completes a sentence that begins with the key.
var caseKeys = map[string]func(c *harness.Case, value any) error{
	"name":       func(c *harness.Case, value any) error { return readText(&c.Name, value) },
	"tool":       func(c *harness.Case, value any) error { return readText(&c.Tool, value) },
	"resource":   func(c *harness.Case, value any) error { return readText(&c.Resource, value) },
	"prompt":     func(c *harness.Case, value any) error { return readText(&c.Prompt, value) },
	"revision":   func(c *harness.Case, value any) error { return readChoice(&c.Revision, value, mcp.Revisions()) },
	"role":       func(c *harness.Case, value any) error { return readChoice(&c.Role, value, roles) },
	"arguments":  readArguments,
	"answer":     readAnswer,
	"text":       readWholeText,
	"contains":   readParts,
	"structured": readStructured,
	"error":      readError,
}

var roles = []harness.Role{harness.Slow, harness.Asking, harness.Changing, harness.Task, harness.Failing}

func (f *File) caseTables() []map[string]any {
	items, _ := f.values[caseKey].([]any)
	var tables []map[string]any
	for _, item := range items {
		if table, isTable := item.(map[string]any); isTable {
			tables = append(tables, table)
		}
	}
	return tables
}

func (f *File) checkCaseKeys(settings []string) error {
	if items, isList := f.values[caseKey].([]any); f.Has(caseKey) && (!isList || len(items) != len(f.caseTables())) {
		return f.errorAt(place{key: caseKey}, "each case begins with [[case]], in two pairs of brackets")
	}
	known := slices.Sorted(maps.Keys(caseKeys))
	var faults []error
	for i, table := range f.caseTables() {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			switch at := (place{i + 1, key}); {
			case caseKeys[key] != nil:
			case slices.Contains(settings, key):
				faults = append(faults, f.errorAt(at, "%s is no key of a case; move it above the first [[case]]", key))
			default:
				faults = append(faults, f.errorAt(at, "unknown key %.80q in a case; the nearest is %q", key, nearest(key, known)))
			}
		}
	}
	return errors.Join(faults...)
}

func (f *File) readCase(number int, table map[string]any, earlier []harness.Case) (harness.Case, error) {
	var c harness.Case
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if err := caseKeys[key](&c, table[key]); err != nil {
			return c, f.errorAt(place{number, key}, "%s %w", key, err)
		}
	}
	if fault := contradiction(c, earlier); fault != "" {
		return c, f.errorAt(place{caseNumber: number}, "%s", fault)
	}
	return c, nil
}

func contradiction(c harness.Case, earlier []harness.Case) string {
	subjects := slices.DeleteFunc([]string{c.Tool, c.Resource, c.Prompt}, func(name string) bool { return name == "" })
	switch {
	case c.Name == "":
		return "the case needs a name"
	case slices.ContainsFunc(earlier, func(other harness.Case) bool { return other.Name == c.Name }):
		return fmt.Sprintf("an earlier case is named %.80q too", c.Name)
	case len(subjects) != 1:
		return "the case needs exactly one of tool, resource and prompt"
	case c.Resource != "" && c.Arguments != nil:
		return "a resource takes no arguments; write them into its URI"
	case c.Tool == "" && (c.Role != "" || c.Structured != nil):
		return "only a tool can have a role or structured content"
	case c.Role != "" && slices.ContainsFunc(earlier, func(other harness.Case) bool { return other.Role == c.Role }):
		return fmt.Sprintf("an earlier case has the role %s too", c.Role)
	case c.Role == harness.Failing && !c.Fails:
		return "a case with the role failing needs error = true"
	case c.Answer != nil && c.Revision == mcp.Rev20250326:
		return "2025-03-26 has no elicitation to answer"
	}
	return ""
}

func readText(into *string, value any) error {
	if *into, _ = value.(string); *into == "" {
		return errors.New("must be a string that is not empty")
	}
	return nil
}

// readChoice also takes a revision that was written without quotes, which TOML reads as a date.
func readChoice[T ~string](into *T, value any, choices []T) error {
	if *into = T(fmt.Sprint(value)); !slices.Contains(choices, *into) {
		return fmt.Errorf("must be one of %v", choices)
	}
	return nil
}

func readWholeText(c *harness.Case, value any) error {
	text, isText := value.(string)
	if c.Text = &text; !isText {
		return errors.New("must be a string")
	}
	return nil
}

func readParts(c *harness.Case, value any) error {
	if c.Contains, _ = texts(value); len(c.Contains) == 0 || slices.Contains(c.Contains, "") {
		return errors.New("must be a string or a list of strings, and none may be empty")
	}
	return nil
}

func readError(c *harness.Case, value any) error {
	switch value := value.(type) {
	case bool:
		c.Fails = value
	case int64:
		c.Fails, c.ErrorCode = true, new(int(value))
	default:
		return errors.New("must be true or a JSON-RPC code; the message goes in contains")
	}
	return nil
}

func readStructured(c *harness.Case, value any) (err error) {
	if value, err = fromJSON(value); err == nil {
		c.Structured, err = encode(value)
	}
	return err
}

func readArguments(c *harness.Case, value any) (err error) {
	c.Arguments, err = readObject(value)
	return err
}

func readAnswer(c *harness.Case, value any) error {
	if value == "decline" || value == "cancel" {
		c.Answer = fmt.Appendf(nil, `{"action":%q}`, value)
		return nil
	}
	content, err := readObject(value)
	if err != nil {
		return fmt.Errorf(`is neither "decline" nor "cancel", so it %w`, err)
	}
	c.Answer = fmt.Appendf(nil, `{"action":"accept","content":%s}`, content)
	return nil
}

// readObject reads something that is sent to the server, and so may need a secret from a variable.
func readObject(value any) (jsontext.Value, error) {
	value, err := fromJSON(value)
	if err != nil {
		return nil, err
	}
	if _, isTable := value.(map[string]any); !isTable {
		return nil, errNoTable
	}
	var variables expander
	if value = variables.expandWithin(value); variables.err != nil {
		return nil, fmt.Errorf("cannot be filled in: %w", variables.err)
	}
	return encode(value)
}

var errNoTable = errors.New(`must be a table, such as { city = "Paris" }, or a string of JSON`)

// fromJSON reads a string as JSON, which is the way to write null.
func fromJSON(value any) (any, error) {
	text, isText := value.(string)
	if !isText {
		return value, nil
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, errNoTable
	}
	return value, nil
}

func encode(value any) (jsontext.Value, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("cannot be written as JSON: %w", err)
	}
	return encoded, nil
}
