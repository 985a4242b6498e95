package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// variants compares a variant with the candidate that is to have all its values, keyword by keyword.
func (c *comparison) variants(path string, v, candidate variant) (changes Changes) {
	where, before, after := c.where(path), v, candidate
	if c.output {
		before, after = after, before
	}
	switch {
	case before.fixed != after.fixed:
		changes.add(c.kindOf(after.fixed), where, "is %s limited to listed values", nowOrNoLonger(after.fixed))
	case before.typeName != after.typeName && !before.fixed:
		changes.add(c.kindOf(after.typeName == "integer"), where, "changed from %s to %s", before, after)
	}
	was, isNow := before.keywords, after.keywords
	switch v.typeName {
	case "object":
		changes = append(changes, c.properties(path, was, isNow)...)
	case "array":
		changes = append(changes, c.items(path, was, isNow, v.keywords["maxItems"])...)
	}
	admitted := v.fixed && candidate.admits(v.value) == yes
	for _, keyword := range allKeys(was, isNow) {
		_, existed := was[keyword]
		_, exists := isNow[keyword]
		if (admitted && slices.Contains(scalarKeywords, keyword)) || (existed == exists && c.same(was[keyword], isNow[keyword], map[string]bool{})) {
			continue
		}
		if v.fulfils(keyword, candidate.keywords[keyword]) {
			continue
		}
		differences := c.keyword(path, keyword, was, isNow, v.typeName == "integer")
		if v.mayImply(keyword, candidate) {
			differences.doubt(func(Change) bool { return true })
		}
		changes = append(changes, differences...)
	}
	dropped := func(keyword string) bool { return v.keywords[keyword] != nil && candidate.keywords[keyword] == nil }
	if (v.fixed && !candidate.fixed) || slices.ContainsFunc(indirectKeywords, dropped) {
		changes.doubt(func(change Change) bool { return change.What != removed })
	}
	return changes
}

// formKeywords say what a string looks like.
var formKeywords = []string{"pattern", "format", "contentEncoding"}

// mayImply reports whether a keyword that only the candidate has may just spell out what v says in another way.
func (v variant) mayImply(keyword string, candidate variant) bool {
	if v.keywords[keyword] != nil {
		return false
	}
	switch keyword {
	case "pattern", "format":
		lostLength := func(bound string) bool { return v.keywords[bound] != nil && candidate.keywords[bound] == nil }
		return v.typeName != "string" || v.fixed || v.hasAny(formKeywords) || lostLength("minLength") || lostLength("maxLength")
	case "minLength", "maxLength":
		return v.hasAny(formKeywords)
	case "propertyNames", "maxProperties":
		return v.keywords["additionalProperties"] == false
	}
	return false
}

func nowOrNoLonger(now bool) string {
	if now {
		return "now"
	}
	return "no longer"
}

func (c *comparison) keyword(path, keyword string, before, after object, integers bool) (changes Changes) {
	was, isNow := before[keyword], after[keyword]
	kind, what := Unclassified, became(keyword, was, isNow)
	switch keyword {
	case "properties", "required", "items", "prefixItems":
		return nil
	case "additionalProperties":
		return c.otherProperties(path, before, after)
	case "propertyNames":
		return c.schemas(path+".(names)", asName(was), asName(isNow))
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
		"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		if kind = c.bound(keyword, before, after, integers); kind == Reworded {
			return nil
		}
	case "multipleOf":
		kind = c.multiple(was, isNow)
	case "pattern", "format":
		if was == nil || isNow == nil {
			kind = c.kindOf(was == nil)
		}
	case "uniqueItems":
		kind = c.flag(was == true, isNow == true)
	case "nullable":
		kind = c.flag(was != true, isNow != true)
	case "default":
		// Calls that leave an argument out may now do something else.
		if what = became("the default", was, isNow); c.output || (was == nil && isNow == nil) {
			kind, what = Reworded, "the default changed"
		}
	}
	if slices.Contains(annotations, keyword) {
		kind, what = Reworded, "the "+keyword+" changed"
	} else if equal(was, isNow) && was != nil {
		what = "a schema that its " + keyword + " refers to changed"
	}
	changes.add(kind, c.where(path), "%s", what)
	return changes
}

// flag classifies a change of a restriction that is on or off.
func (c *comparison) flag(before, after bool) Kind {
	if before == after {
		return Compatible
	}
	return c.kindOf(after)
}

func asName(schema any) object {
	if schema == nil {
		schema = true
	}
	return object{"type": "string", "allOf": []any{schema}}
}

// properties compares the named properties. Callers are taken to use only those that are listed, so a
// new optional one breaks nothing, and one that is no longer listed does.
func (c *comparison) properties(path string, before, after object) (changes Changes) {
	was, isNow := listedProperties(before), listedProperties(after)
	wasMap := isMap(path, before) && !c.output
	if wasMap && len(isNow) > 0 && after["additionalProperties"] == nil {
		changes.add(Unclassified, c.where(path), "it took any names, and may now ignore those that it does not list")
	}
	for _, name := range allKeys(was, isNow) {
		at := path + "." + name
		_, existed := was[name]
		_, exists := isNow[name]
		wasRequired, isRequired := slices.Contains(names(before["required"]), name), slices.Contains(names(after["required"]), name)
		switch {
		case !exists:
			changes.add(Breaking, c.where(at), removed)
		case !existed && isRequired && !c.output:
			changes.add(Breaking, c.where(at), "was added, and is required")
		case !existed:
			changes.add(Compatible, c.where(at), "was added")
			changes = append(changes, c.formerlyUnlisted(at, before, isNow[name], wasMap)...)
		case wasRequired != isRequired:
			changes.add(c.kindOf(isRequired), c.where(at), "is %s required", nowOrNoLonger(isRequired))
			// A default comes or goes with that.
			changes = append(changes, slices.DeleteFunc(c.schemas(at, was[name], isNow[name]), func(change Change) bool {
				return change.Where == c.where(at) && strings.HasPrefix(change.What, "the default")
			})...)
		default:
			changes = append(changes, c.schemas(at, was[name], isNow[name])...)
		}
	}
	return changes
}

// listedProperties includes those that are only named as required.
func listedProperties(keywords object) object {
	all := object{}
	for _, name := range names(keywords["required"]) {
		all[name] = keywords["additionalProperties"]
	}
	properties, _ := keywords["properties"].(object)
	maps.Copy(all, properties)
	return all
}

// isMap reports whether callers choose an object's names. A bare object at the top is a tool without
// arguments, but as an argument it would be useless if callers left it empty.
func isMap(path string, keywords object) bool {
	others := keywords["additionalProperties"]
	return keywords["properties"] == nil && others != false && (others != nil || (path != "" && keywords["required"] == nil))
}

// formerlyUnlisted compares a new property with what a map of values allowed under its name.
func (c *comparison) formerlyUnlisted(path string, before object, schema any, wasMap bool) (changes Changes) {
	if before["patternProperties"] != nil {
		changes.add(Unclassified, c.where(path), "patternProperties may have described it before")
	}
	others := before["additionalProperties"]
	values, _ := others.(object)
	if len(values) > 0 || wasMap {
		changes = append(changes, c.schemas(path, others, schema)...)
	}
	return changes
}

func (c *comparison) otherProperties(path string, before, after object) (changes Changes) {
	was, isNow := before["additionalProperties"], after["additionalProperties"]
	if was != false && isNow != false {
		return c.schemas(path+".*", was, isNow)
	}
	changes.add(c.kindOf(isNow == false), c.where(path), "%s refuses properties that it does not list", nowOrNoLonger(isNow == false))
	return changes
}

// items compares each position of a tuple and then the rest, as far as an array of this length has them.
func (c *comparison) items(path string, before, after object, length any) (changes Changes) {
	was, wasTuple := before["prefixItems"].([]any)
	isNow, isTuple := after["prefixItems"].([]any)
	if (!wasTuple && before["prefixItems"] != nil) || (!isTuple && after["prefixItems"] != nil) {
		changes.add(Unclassified, c.where(path), "its prefixItems is not a list")
	}
	itemAt := func(i int, tuple []any, rest any) any {
		if i < len(tuple) {
			return tuple[i]
		}
		return rest
	}
	longest := max(len(was), len(isNow))
	for i := 0; i <= longest && !atMost(length, i); i++ {
		at := path + "[]"
		if i < longest {
			at = fmt.Sprintf("%s[%d]", path, i)
		}
		changes = append(changes, c.schemas(at, itemAt(i, was, before["items"]), itemAt(i, isNow, after["items"]))...)
	}
	return changes
}
