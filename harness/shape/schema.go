package shape

import (
	"embed"
	"path"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
)

//go:generate go run ./internal/derive $MCP_SCHEMAS

//go:embed schemas
var derived embed.FS

// node is a JSON Schema with the keywords that the official schemas use.
type node struct {
	Ref        string           `json:"$ref"`
	Type       typeNames        `json:"type"`
	Const      jsontext.Value   `json:"const"`
	Enum       []jsontext.Value `json:"enum"`
	Minimum    *float64         `json:"minimum"`
	Maximum    *float64         `json:"maximum"`
	Properties map[string]*node `json:"properties"`
	Required   []string         `json:"required"`
	Others     *node            `json:"additionalProperties"`
	Items      *node            `json:"items"`
	MaxItems   int              `json:"maxItems"`
	AnyOf      []*node          `json:"anyOf"`
	AllOf      []*node          `json:"allOf"`
}

// typeNames is the keyword type, which holds one name or several.
type typeNames []string

func (t *typeNames) UnmarshalJSON(raw []byte) error {
	if jsontext.Value(raw).Kind() == '"' {
		*t = typeNames{text(raw)}
		return nil
	}
	return json.Unmarshal(raw, (*[]string)(t))
}

// allowed returns the only values that the schema admits, or nil.
func (n *node) allowed() []jsontext.Value {
	if n.Const != nil {
		return []jsontext.Value{n.Const}
	}
	return n.Enum
}

// definitions are those of one revision, by name.
type definitions map[string]*node

var schemas = sync.OnceValue(func() map[mcp.Revision]definitions {
	all := map[mcp.Revision]definitions{}
	for _, revision := range mcp.Revisions() {
		source, err := derived.ReadFile("schemas/" + string(revision) + ".json")
		if err != nil {
			panic(err)
		}
		all[revision] = parse[map[string]definitions](string(source))["$defs"]
	}
	return all
})

// schemaOf gives a revision that is not known the schema of the newest one before it, or else the oldest.
func schemaOf(revision mcp.Revision) definitions {
	nearest := mcp.Rev20250326
	for known := range schemas() {
		if known <= revision {
			nearest = max(nearest, known)
		}
	}
	return schemas()[nearest]
}

// parse reads a schema that is part of this package.
func parse[T any](source string) T {
	var parsed T
	if err := json.Unmarshal([]byte(source), &parsed); err != nil {
		panic(err)
	}
	return parsed
}

func (d definitions) resolve(n *node) *node {
	for n.Ref != "" {
		n = d[path.Base(n.Ref)]
	}
	return n
}

// options returns the alternatives of a union, and of the unions within it. Any other schema is its own only option.
func (d definitions) options(n *node) []*node {
	if n == nil {
		return nil
	}
	if n = d.resolve(n); n.AnyOf == nil {
		return []*node{n}
	}
	var options []*node
	for _, option := range n.AnyOf {
		options = append(options, d.options(option)...)
	}
	return options
}

// message returns the request or notification that has the method in one of the named unions, or nil.
func (d definitions) message(method string, unions ...string) *node {
	for _, union := range unions {
		for _, option := range d.options(d[union]) {
			if text(option.Properties["method"].Const) == method {
				return option
			}
		}
	}
	return nil
}
