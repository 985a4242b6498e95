package testserver

import (
	"regexp"
	"slices"
	"strings"
)

// Resource is a resource and its contents: Text, Blob, or what Read returns.
type Resource struct {
	URI, Name, MIME string
	Text            string
	Blob            []byte
	// Read, if set, returns the whole result.
	Read Handler
	// Extra holds further members of its entry in the list. Its _meta goes with the contents too.
	Extra    Object
	Unlisted bool
}

// Template is a resource template with one variable, at its end.
type Template struct {
	URITemplate, Name, MIME string
	// Texts has the contents for each value of the variable. Completion offers those values.
	Texts map[string]string
	Extra Object
}

var variable = regexp.MustCompile(`\{[^}]*\}$`)

// Contents returns the result of reading the resource.
func (r Resource) Contents() Object {
	item := entry(Object{"uri": r.URI, "mimeType": r.MIME}, nil)
	if r.Blob != nil {
		item["blob"] = r.Blob
	} else {
		item["text"] = r.Text
	}
	if meta := r.Extra["_meta"]; meta != nil {
		item["_meta"] = meta
	}
	return Object{"contents": []Object{item}}
}

func listResources(c *Call) (Object, error) {
	listed := slices.DeleteFunc(slices.Clone(c.Server.Catalogue().Resources), func(r Resource) bool { return r.Unlisted })
	return page(c, "resources", c.Server.config.PageSize, listed, func(r Resource) Object {
		return entry(Object{"uri": r.URI, "name": r.Name, "mimeType": r.MIME}, r.Extra)
	})
}

func listTemplates(c *Call) (Object, error) {
	return page(c, "resourceTemplates", c.Server.config.PageSize, c.Server.Catalogue().Templates, func(t Template) Object {
		return entry(Object{"uriTemplate": t.URITemplate, "name": t.Name, "mimeType": t.MIME}, t.Extra)
	})
}

func readResource(c *Call) (Object, error) {
	resource, err := c.resource()
	if err != nil {
		return nil, err
	}
	if resource.Read == nil {
		return c.cacheable(resource.Contents()), nil
	}
	result, err := resource.Read(c)
	if err != nil {
		return nil, err
	}
	return c.cacheable(result), nil
}

// resource finds what the request's uri names.
func (c *Call) resource() (*Resource, error) {
	catalogue, uri := c.Server.Catalogue(), c.Params.Text("uri")
	if resource := catalogue.Resource(uri); resource != nil {
		return resource, nil
	}
	for _, template := range catalogue.Templates {
		value, matches := strings.CutPrefix(uri, variable.ReplaceAllString(template.URITemplate, ""))
		if text, exists := template.Texts[value]; matches && exists {
			return &Resource{URI: uri, MIME: template.MIME, Text: text}, nil
		}
	}
	err := &Error{Code: ResourceNotFound, Message: "there is no such resource", Data: Object{"uri": uri}}
	if c.modern || uri == "" {
		err.Code = InvalidParams
	}
	return nil, err
}
