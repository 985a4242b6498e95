// Command derive writes the structure of the official MCP schemas, without their text, into the folder schemas.
// Its argument is a folder that holds each revision's schema.json under the name REVISION.json.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"example.com/mcpconform/clients/mcp"
)

func main() {
	if len(os.Args) != 2 || os.Args[1] == "" {
		log.Fatal("set MCP_SCHEMAS to a folder that holds the official schemas, each as REVISION.json")
	}
	for _, revision := range mcp.Revisions() {
		name := string(revision) + ".json"
		if err := convert(filepath.Join(os.Args[1], name), filepath.Join("schemas", name)); err != nil {
			log.Fatalf("deriving %s: %v", revision, err)
		}
	}
}

func convert(from, to string) error {
	official, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	derived, err := derive(official)
	if err != nil {
		return err
	}
	return os.WriteFile(to, derived, 0o600)
}

// derive returns a JSON Schema with one definition on each line.
func derive(official []byte) ([]byte, error) {
	var document struct {
		Draft7 map[string]mcp.Object `json:"definitions"`
		Later  map[string]mcp.Object `json:"$defs"`
	}
	if err := json.Unmarshal(official, &document); err != nil {
		return nil, err
	}
	definitions := map[string]mcp.Object{}
	maps.Copy(definitions, document.Draft7)
	maps.Copy(definitions, document.Later)
	if len(definitions) == 0 {
		return nil, errors.New("the schema has no definitions")
	}
	var lines [][]byte
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		definition := definitions[name]
		if name == "JSONValue" {
			// This one is meant to be any JSON, but lacks null and fractions.
			clear(definition)
		}
		if err := strip(definition, name == "ElicitResult"); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		encoded, err := json.Marshal(definition, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		lines = append(lines, fmt.Appendf(nil, "%q:%s", name, encoded))
	}
	return fmt.Appendf(nil, "{\"$defs\":{\n%s\n}}\n", bytes.Join(lines, []byte(",\n"))), nil
}

// strip removes the annotations, and refuses a keyword that package shape would pass over. With fractions,
// a list of types that has integer gets number instead: a form may ask for a number, so its answer may hold one.
func strip(schema mcp.Object, fractions bool) error {
	var inner []any
	for keyword, value := range schema {
		object, _ := value.(mcp.Object)
		list, _ := value.([]any)
		switch keyword {
		case "description", "format":
			delete(schema, keyword)
		case "$ref":
			schema[keyword] = "#/$defs/" + path.Base(fmt.Sprint(value))
		case "type":
			if i := slices.Index(list, "integer"); i >= 0 && fractions {
				list[i] = "number"
			}
		case "properties":
			inner = slices.AppendSeq(inner, maps.Values(object))
		case "items", "additionalProperties":
			if value == true || (object != nil && len(object) == 0) {
				delete(schema, keyword)
			} else {
				inner = append(inner, value)
			}
		case "anyOf", "allOf":
			inner = append(inner, list...)
		case "required", "const", "enum", "minimum", "maximum", "maxItems":
		default:
			return fmt.Errorf("the keyword %s is not supported", keyword)
		}
	}
	for _, value := range inner {
		subschema, ok := value.(mcp.Object)
		if !ok {
			return fmt.Errorf("the subschema %v is not supported", value)
		}
		if err := strip(subschema, fractions); err != nil {
			return err
		}
	}
	return nil
}
