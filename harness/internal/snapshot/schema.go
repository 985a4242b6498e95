package snapshot

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
)

// comparison compares two versions of a schema. An input may come to accept more, and an output
// to promise more. Whatever cannot be shown to do only that is breaking or unclassified.
type comparison struct {
	before, after document
	tool          string
	output        bool
	// open holds the pairs of schemas that are being compared further up, which ends a recursion.
	open map[pair]bool
}

// pair identifies two schema objects.
type pair [2]uintptr

func pairOf(before, after object) pair {
	return pair{reflect.ValueOf(before).Pointer(), reflect.ValueOf(after).Pointer()}
}

func compareSchemas(tool string, before, after object, output bool) Changes {
	c := &comparison{before: document{root: before}, after: document{root: after}, tool: tool, output: output, open: map[pair]bool{}}
	changes := c.schemas("", before, after)
	if keyword := c.before.nonLocalKeyword() + c.after.nonLocalKeyword(); keyword != "" {
		changes.add(Unclassified, c.where(""), "it changed, and its use of anchors, $id or unevaluated keywords is not followed")
	}
	if len(changes) == 0 {
		changes.add(Reworded, c.where(""), "the schema is written differently, and means the same")
	}
	return changes
}

// nonLocalKeyword finds a keyword by which a change in one place can alter the meaning of another.
func (d *document) nonLocalKeyword() string {
	for node := range mcp.Subschemas(d.root) {
		for _, keyword := range []string{"$anchor", "$dynamicRef", "$recursiveRef", "unevaluatedProperties", "unevaluatedItems", "$id"} {
			if node.Schema[keyword] != nil && (keyword != "$id" || node.Pointer != "#") {
				return keyword
			}
		}
	}
	return ""
}

// where words a path such as .rows[].id.
func (c *comparison) where(path string) string {
	switch path = strings.TrimPrefix(path, "."); {
	case c.output:
		return strings.TrimSpace(c.tool + ", output " + path)
	case path == "":
		return c.tool + ", input"
	}
	return c.tool + ", argument " + path
}

// kindOf classifies a change that lets fewer values pass, or else more.
func (c *comparison) kindOf(narrower bool) Kind {
	if narrower != c.output {
		return Breaking
	}
	return Compatible
}

// same reports whether two values are equal, and so is all that they refer to.
func (c *comparison) same(before, after any, seen map[string]bool) bool {
	return equal(before, after) && c.sameTargets(before, seen)
}

func (c *comparison) sameTargets(value any, seen map[string]bool) bool {
	items, _ := value.([]any)
	if members, isObject := value.(object); isObject {
		items = slices.Collect(maps.Values(members))
		if reference, found := members["$ref"].(string); found && !seen[reference] {
			seen[reference] = true
			before, _ := c.before.resolve(reference)
			after, _ := c.after.resolve(reference)
			if !c.same(before, after, seen) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(items, func(item any) bool { return !c.sameTargets(item, seen) })
}

func (c *comparison) schemas(path string, before, after any) (changes Changes) {
	if c.same(before, after, map[string]bool{}) {
		return nil
	}
	wasObject, _ := before.(object)
	isObject, _ := after.(object)
	if key := pairOf(wasObject, isObject); wasObject != nil && isObject != nil {
		if c.open[key] {
			return nil
		}
		c.open[key] = true
		defer delete(c.open, key)
	}
	depth := strings.Count(path, ".") + strings.Count(path, "[")
	was, err := c.before.variants(before, depth)
	if err == nil {
		var isNow []variant
		if isNow, err = c.after.variants(after, depth); err == nil {
			return c.unions(path, simplified(was), simplified(isNow))
		}
	}
	changes.add(Unclassified, c.where(path), "it changed, and %v", err)
	return changes
}
