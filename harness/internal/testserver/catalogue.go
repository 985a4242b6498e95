package testserver

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
)

// Catalogue is what a server lists.
type Catalogue struct {
	Tools     []Tool
	Resources []Resource
	Templates []Template
	Prompts   []Prompt
}

// Tool returns the tool of that name, or nil.
func (c Catalogue) Tool(name string) *Tool {
	return find(c.Tools, func(t Tool) bool { return t.Name == name })
}

// Resource returns the resource with that URI, or nil.
func (c Catalogue) Resource(uri string) *Resource {
	return find(c.Resources, func(r Resource) bool { return r.URI == uri })
}

// Prompt returns the prompt of that name, or nil.
func (c Catalogue) Prompt(name string) *Prompt {
	return find(c.Prompts, func(p Prompt) bool { return p.Name == name })
}

func find[T any](items []T, matches func(T) bool) *T {
	if at := slices.IndexFunc(items, matches); at >= 0 {
		return &items[at]
	}
	return nil
}

// AddTool adds a tool at the end of the list.
func AddTool(tool Tool) Option { return func(c *Config) { c.Tools = append(c.Tools, tool) } }

// AddResource adds a resource at the end of the list.
func AddResource(resource Resource) Option {
	return func(c *Config) { c.Resources = append(c.Resources, resource) }
}

// AddTemplate adds a resource template at the end of the list.
func AddTemplate(template Template) Option {
	return func(c *Config) { c.Templates = append(c.Templates, template) }
}

// AddPrompt adds a prompt at the end of the list.
func AddPrompt(prompt Prompt) Option {
	return func(c *Config) { c.Prompts = append(c.Prompts, prompt) }
}

// Catalogue returns what the server lists now. Only Change may alter it.
func (s *Server) Catalogue() Catalogue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.catalogue
}

// Change alters what the server lists, and tells nobody: see ListChanged and ResourceUpdated.
func (s *Server) Change(edit func(*Catalogue)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.catalogue
	s.catalogue = Catalogue{slices.Clone(old.Tools), slices.Clone(old.Resources), slices.Clone(old.Templates), slices.Clone(old.Prompts)}
	edit(&s.catalogue)
}

// page answers a list request with the page that its cursor names.
func page[T any](c *Call, member string, size int, items []T, describe func(T) Object) (Object, error) {
	cursor := func(start int) string {
		return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s from %d", member, start))
	}
	start := 0
	if c.Params.Has("cursor") {
		for start = 1; c.Params.Text("cursor") != cursor(start); start++ {
			if start >= len(items) {
				return nil, Errorf(InvalidParams, "the cursor is not valid")
			}
		}
	}
	result, entries := Object{}, []Object{}
	if items = items[min(start, len(items)):]; size > 0 && len(items) > size {
		items, result["nextCursor"] = items[:size], cursor(start+size)
	}
	for _, item := range items {
		entries = append(entries, describe(item))
	}
	result[member] = entries
	return c.cacheable(result), nil
}

// entry leaves out the members that are empty strings, and adds the extra ones.
func entry(members, extra Object) Object {
	maps.DeleteFunc(members, func(_ string, value any) bool { return value == "" })
	maps.Copy(members, extra)
	return members
}
