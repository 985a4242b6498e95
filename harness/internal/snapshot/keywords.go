package snapshot

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// variants compares two variants of the same type, keyword by keyword.
func (c *comparison) variants(path string, before, after variant) (changes Changes) {
	where := c.where(path)
	switch {
	case before.fixed != after.fixed && before.typeName != "null":
		changes.add(c.kindOf(after.fixed), where, "is %s limited to listed values", nowOrNoLonger(after.fixed))
	case before.typeName != after.typeName && !before.fixed:
		changes.add(c.kindOf(after.typeName == "integer"), where, "changed from %s to %s", before, after)
	}
	was, isNow := before.keywords, after.keywords
	if before.typeName == "object" {
		changes = append(changes, c.properties(path, was, isNow)...)
	}
	for _, keyword := range allKeys(was, isNow) {
		_, existed := was[keyword]
		_, exists := isNow[keyword]
		if existed != exists || !c.same(was[keyword], isNow[keyword], map[string]bool{}) {
			changes = append(changes, c.keyword(path, keyword, was, isNow)...)
		}
	}
	return changes
}

func nowOrNoLonger(now bool) string {
	if now {
		return "now"
	}
	return "no longer"
}

func (c *comparison) keyword(path, keyword string, before, after object) (changes Changes) {
	was, isNow := before[keyword], after[keyword]
	kind, what := Unclassified, became(keyword, was, isNow)
	switch keyword {
	case "properties", "required":
		return nil
	case "additionalProperties":
		return c.otherProperties(path, before, after)
	case "propertyNames":
		return c.schemas(path+".(names)", asName(was), asName(isNow))
	case "items", "prefixItems", "additionalItems":
		return c.items(path, keyword, was, isNow)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
		"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		kind = c.bound(keyword, before, after)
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
			changes.add(Breaking, c.where(at), "was removed")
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

func (c *comparison) items(path, keyword string, before, after any) (changes Changes) {
	was, wasTuple := before.([]any)
	isNow, isTuple := after.([]any)
	switch {
	case !wasTuple && !isTuple && keyword == "items":
		return c.schemas(path+"[]", before, after)
	case !wasTuple || !isTuple || len(was) != len(isNow):
		changes.add(Unclassified, c.where(path), "%s", became(keyword, before, after))
		return changes
	}
	for i := range was {
		changes = append(changes, c.schemas(fmt.Sprintf("%s[%d]", path, i), was[i], isNow[i])...)
	}
	return changes
}

// limit is a bound, turned so that a greater one is stricter. Without a value there is no bound.
type limit struct {
	value     *big.Rat
	exclusive bool
}

func (l limit) compare(other limit) int {
	rank := func(holds bool) int {
		if holds {
			return 1
		}
		return 0
	}
	if l.value == nil || other.value == nil {
		return rank(l.value != nil) - rank(other.value != nil)
	}
	if order := l.value.Cmp(other.value); order != 0 {
		return order
	}
	return rank(l.exclusive) - rank(other.exclusive)
}

// strictest returns the bound that a keyword sets together with its exclusive or inclusive twin.
func strictest(keyword string, keywords object) (bound limit, readable bool) {
	twins := []string{keyword}
	for _, both := range [][]string{{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}} {
		if slices.Contains(both, keyword) {
			twins = both
		}
	}
	if len(twins) == 1 && strings.HasPrefix(keyword, "min") {
		bound.value = new(big.Rat)
	}
	for i, twin := range twins {
		if keywords[twin] == nil {
			continue
		}
		next := limit{number(keywords[twin]), i == 1}
		if next.value == nil {
			return bound, false
		}
		if strings.HasPrefix(twins[0], "max") {
			next.value.Neg(next.value)
		}
		if next.compare(bound) > 0 {
			bound = next
		}
	}
	return bound, true
}

func (c *comparison) bound(keyword string, before, after object) Kind {
	was, wasReadable := strictest(keyword, before)
	isNow, isReadable := strictest(keyword, after)
	switch order := isNow.compare(was); {
	case !wasReadable || !isReadable:
		return Unclassified
	case order == 0:
		return Compatible
	default:
		return c.kindOf(order > 0)
	}
}

func (c *comparison) multiple(before, after any) Kind {
	if before == nil || after == nil {
		return c.kindOf(before == nil)
	}
	was, isNow := number(before), number(after)
	switch {
	case was == nil || isNow == nil || was.Sign() == 0 || isNow.Sign() == 0:
		return Unclassified
	case new(big.Rat).Quo(was, isNow).IsInt():
		return c.kindOf(false)
	case new(big.Rat).Quo(isNow, was).IsInt():
		return c.kindOf(true)
	}
	return Breaking
}
