package errand

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/mcpconform/clients/mcp"
)

var listMethods = map[string]string{
	"prompts": "prompts/list", "resources": "resources/list", "templates": "resources/templates/list",
}

// page is one page of any list.
type page struct {
	Tools      []tool  `json:"tools"`
	Prompts    []entry `json:"prompts"`
	Resources  []entry `json:"resources"`
	Templates  []entry `json:"resourceTemplates"`
	NextCursor *string `json:"nextCursor"`
}

type entry struct {
	Name     string `json:"name"`
	URI      string `json:"uri"`
	Template string `json:"uriTemplate"`
}

// list returns the names in a list, or the URIs where it has them.
func (s *session) list(ctx context.Context, name string) ([]string, error) {
	if name == "tools" {
		return s.listTools(ctx)
	}
	method, known := listMethods[name]
	if !known {
		return nil, errUnsupported
	}
	pages, err := s.pages(ctx, method)
	var values []string
	for _, p := range pages {
		for _, e := range slices.Concat(p.Prompts, p.Resources, p.Templates) {
			values = append(values, cmp.Or(e.URI, e.Template, e.Name))
		}
	}
	return values, err
}

// pages reads a whole list. It starts over once if a cursor is refused, or its session ends.
func (s *session) pages(ctx context.Context, method string) ([]page, error) {
	pages, err := s.followCursors(ctx, method)
	if _, refused := errors.AsType[*mcp.Error](err); len(pages) > 0 && (refused || errors.Is(err, errCursorLost)) {
		s.cache.clear()
		return s.followCursors(ctx, method)
	}
	return pages, err
}

func (s *session) followCursors(ctx context.Context, method string) ([]page, error) {
	var pages []page
	var params mcp.Object
	for range mcp.MaxPages {
		var p page
		if err := s.fetch(ctx, method, params, &p); err != nil {
			return pages, err
		}
		pages = append(pages, p)
		// Since 2026-07-28 an empty string is a cursor like any other.
		if p.NextCursor == nil || *p.NextCursor == "" && !s.current().Revision.Modern() {
			return pages, nil
		}
		params = mcp.Object{"cursor": *p.NextCursor}
	}
	return nil, fmt.Errorf("%s: %w", method, mcp.ErrTooManyPages)
}
