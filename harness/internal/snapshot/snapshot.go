// Package snapshot records what a server offers, and tells which changes to it break its callers.
package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
)

// format is the version of the file's layout.
const format = 1

// object is a JSON object whose numbers keep their digits.
type object = map[string]any

// Snapshot is what a server offers in one revision. The lists are keyed by name, and templates by their URI template.
type Snapshot struct {
	Format       int               `json:"mcpconformSnapshot"`
	Revision     mcp.Revision      `json:"revision"`
	Capabilities object            `json:"capabilities"`
	Instructions string            `json:"instructions,omitempty"`
	Tools        map[string]object `json:"tools"`
	Prompts      map[string]object `json:"prompts"`
	Templates    map[string]object `json:"resourceTemplates"`
}

// Take asks a connected server what it offers.
func Take(ctx context.Context, client *mcp.Client) (*Snapshot, error) {
	s := &Snapshot{Format: format, Revision: client.Revision, Instructions: client.Server.Instructions, Capabilities: object{}}
	for name, raw := range client.Server.Capabilities {
		var capability any
		if err := decoder(raw).Decode(&capability); err != nil {
			return nil, fmt.Errorf("the capability %q: %w", name, err)
		}
		s.Capabilities[name] = capability
	}
	var err error
	if s.Tools, err = list(ctx, client, "tools", "tools/list", "tools", "name"); err != nil {
		return nil, err
	}
	if s.Prompts, err = list(ctx, client, "prompts", "prompts/list", "prompts", "name"); err != nil {
		return nil, err
	}
	if s.Templates, err = list(ctx, client, "resources", "resources/templates/list", "resourceTemplates", "uriTemplate"); err != nil {
		return nil, err
	}
	for _, tool := range s.Tools {
		sortRequired(tool["inputSchema"])
		sortRequired(tool["outputSchema"])
	}
	return s, nil
}

// list returns the entries of all pages by their key. A list that fails is an error, and never an empty list.
func list(ctx context.Context, client *mcp.Client, capability, method, member, key string) (map[string]object, error) {
	entries := map[string]object{}
	if client.Server.Capabilities[capability].Kind() != '{' {
		return entries, nil
	}
	pages, err := client.Pages(ctx, method)
	if err != nil {
		return nil, err
	}
	// Many servers with resources have no templates, and do not know the method.
	if first := pages[0].Error; capability == "resources" && first != nil && first.Code == mcp.CodeMethodNotFound {
		return entries, nil
	}
	for _, page := range pages {
		if err := page.Err(); err != nil {
			return nil, fmt.Errorf("%s: %w", method, err)
		}
		var listed []object
		if err := decoder(shape.Member(page.Result, member)).Decode(&listed); err != nil {
			return nil, fmt.Errorf("%s: %q is not a list of objects", method, member)
		}
		for _, entry := range listed {
			name, _ := entry[key].(string)
			if name == "" || entries[name] != nil {
				return nil, fmt.Errorf("%s: the %s %.80q is empty or listed twice", method, key, name)
			}
			delete(entry, key)
			entries[name] = entry
		}
	}
	return entries, nil
}

// sortRequired steadies lists that servers often build from a set.
func sortRequired(schema any) {
	root, _ := schema.(object)
	for node := range mcp.Subschemas(root) {
		required, _ := node.Schema["required"].([]any)
		slices.SortFunc(required, func(a, b any) int { return strings.Compare(spell(a), spell(b)) })
	}
}

func decoder(text []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder
}

// Parse reads a snapshot's file.
func Parse(text []byte) (*Snapshot, error) {
	// This finds what the decoder would let pass: a name given twice, as a merge may leave it, or text after the end.
	if err := new(jsontext.Value(bytes.Clone(text))).Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line := 1 + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte("\n"))
			return nil, fmt.Errorf("line %d: %w", line, syntax.Err)
		}
		return nil, err
	}
	if version := string(shape.Member(bytes.TrimSpace(text), "mcpconformSnapshot")); version != fmt.Sprint(format) {
		return nil, errors.New("this is not a file that this version of `mcpconform snapshot` writes")
	}
	var s Snapshot
	strict := decoder(text)
	strict.DisallowUnknownFields()
	if err := strict.Decode(&s); err != nil {
		return nil, err
	}
	if !slices.Contains(mcp.Revisions(), s.Revision) {
		return nil, fmt.Errorf("the revision %.20q is none of %v", s.Revision, mcp.Revisions())
	}
	if s.Capabilities == nil || s.Tools == nil || s.Prompts == nil || s.Templates == nil {
		return nil, errors.New("capabilities, tools, prompts and resourceTemplates must all be there")
	}
	return &s, nil
}

// Encode returns the file: indented JSON with sorted names, so that it changes only where the server does.
func (s *Snapshot) Encode() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(s)
	return text.Bytes(), err
}
