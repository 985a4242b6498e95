package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/http/httpguts"

	"example.com/mcpconform/clients/wire"
)

// ParamHeader is an x-mcp-header annotation: the argument at Path is repeated in Mcp-Param-Name.
type ParamHeader struct {
	Name string
	Path []string
}

// ParamHeaders returns the tool's annotations, or says why one is invalid.
func (t Tool) ParamHeaders() ([]ParamHeader, error) {
	var root Object
	_ = wire.Decode(t.InputSchema, &root) // What is no schema has no annotations.
	var headers []ParamHeader
	for node := range Subschemas(root) {
		annotation, annotated := node.Schema["x-mcp-header"]
		if !annotated {
			continue
		}
		name, _ := annotation.(string)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, fmt.Errorf("x-mcp-header %#v at %s is not an HTTP token", annotation, node.Pointer)
		case len(node.Path) == 0:
			return nil, fmt.Errorf("x-mcp-header %q at %s is not reached through properties alone", name, node.Pointer)
		case !primitive(node.Schema["type"]):
			return nil, fmt.Errorf("x-mcp-header %q at %s is not on a string, integer or boolean", name, node.Pointer)
		case slices.ContainsFunc(headers, func(h ParamHeader) bool { return strings.EqualFold(h.Name, name) }):
			return nil, fmt.Errorf("x-mcp-header %q is used twice", name)
		}
		headers = append(headers, ParamHeader{Name: name, Path: node.Path})
	}
	return headers, nil
}

// primitive also admits a nullable type, since a null argument just has no header.
func primitive(schemaType any) bool {
	if union, ok := schemaType.([]any); ok {
		return !slices.ContainsFunc(union, func(member any) bool { return member != "null" && !primitive(member) })
	}
	return schemaType == "string" || schemaType == "integer" || schemaType == "boolean"
}

// MirrorParams sets the Mcp-Param header of each annotated argument that a tools/call has.
func (r *Request) MirrorParams(headers []ParamHeader) {
	if len(headers) == 0 {
		return
	}
	// Arguments may be any Go value. If they cannot be encoded, Send says so.
	var arguments any
	encoded, _ := json.Marshal(r.Params["arguments"])
	_ = json.Unmarshal(encoded, &arguments)
	for _, header := range headers {
		value := arguments
		for _, name := range header.Path {
			object, _ := value.(Object)
			value = object[name]
		}
		switch value := value.(type) {
		case string:
			r.Header.Set(HeaderParam+header.Name, HeaderValue(value))
		case float64:
			r.Header.Set(HeaderParam+header.Name, strconv.FormatFloat(value, 'f', -1, 64))
		case bool:
			r.Header.Set(HeaderParam+header.Name, strconv.FormatBool(value))
		}
	}
}

func sortedKeys(object Object) []string { return slices.Sorted(maps.Keys(object)) }
