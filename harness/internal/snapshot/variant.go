package snapshot

import (
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Limits on taking one schema apart. Beyond them a change is not classified.
const (
	maxVariants = 2000
	maxDepth    = 64
)

var errTooComplex = errors.New("it is too large or too deep to compare")

var jsonTypes = []string{"object", "array", "string", "number", "boolean", "null"}

// keywordTypes names the one type that a keyword says anything about.
var keywordTypes = func() map[string]string {
	types := map[string]string{}
	for name, keywords := range map[string]string{
		"object": "properties required additionalProperties patternProperties propertyNames minProperties maxProperties",
		"array":  "items prefixItems minItems maxItems uniqueItems",
		"string": "minLength maxLength pattern",
		"number": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
	} {
		for keyword := range strings.FieldsSeq(keywords) {
			types[keyword] = name
		}
	}
	return types
}()

// annotations are the keywords that do not decide whether a value is valid.
var annotations = []string{"title", "description", "examples", "example", "$comment", "deprecated", "discriminator"}

// variant is one alternative of a schema, with references and combinations resolved: one type, at
// most one value, and the keywords that bear on them. A schema accepts what any of its variants does.
type variant struct {
	typeName string
	// fixed says that only value is accepted.
	fixed    bool
	value    any
	keywords object
}

func (v variant) String() string {
	if v.fixed {
		return spell(v.value)
	}
	properties, _ := v.keywords["properties"].(object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if value := onlyValue(properties[name]); value != nil {
			return "an object whose " + name + " is " + spell(value)
		}
	}
	return map[string]string{
		"object": "an object", "array": "an array", "string": "a string", "number": "a number", "integer": "an integer",
	}[v.typeName]
}

// onlyValue returns the value of a const, or of an enum that lists one, and else nil.
func onlyValue(schema any) any {
	keywords, _ := schema.(object)
	if values, _ := keywords["enum"].([]any); len(values) == 1 {
		return values[0]
	}
	return keywords["const"]
}

// family is the type, with integers among the numbers.
func (v variant) family() string { return strings.Replace(v.typeName, "integer", "number", 1) }

// overlaps reports whether a value could fit both, going by types and fixed values alone.
func (v variant) overlaps(other variant) bool {
	if v.fixed && other.fixed {
		return equal(v.value, other.value)
	}
	return v.family() == other.family() && !v.excludesFraction(other) && !other.excludesFraction(v)
}

func (v variant) excludesFraction(other variant) bool {
	return v.typeName == "integer" && other.fixed && other.typeName == "number"
}

// document is a whole schema, in which references are looked up.
type document struct {
	root object
	// steps counts the work done, which references can make exponential.
	steps int
}

const maxSteps = 200_000

// resolve follows a JSON pointer within the document.
func (d *document) resolve(reference any) (any, bool) {
	text, _ := reference.(string)
	pointer, err := url.PathUnescape(text)
	if err != nil || (pointer != "#" && !strings.HasPrefix(pointer, "#/")) {
		return nil, false
	}
	var at any = d.root
	for _, part := range strings.Split(pointer, "/")[1:] {
		members, _ := at.(object)
		items, _ := at.([]any)
		if i, err := strconv.Atoi(part); err == nil && i >= 0 && i < len(items) {
			at = items[i]
		} else if at = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(part)]; at == nil {
			return nil, false
		}
	}
	return at, true
}

// variants takes a schema apart. An absent one accepts everything.
func (d *document) variants(schema any, depth int) ([]variant, error) {
	if d.steps++; depth > maxDepth || d.steps > maxSteps {
		return nil, errTooComplex
	}
	keywords, isObject := schema.(object)
	switch {
	case acceptsNothing(schema):
		return nil, nil
	case !isObject && schema != nil && schema != true:
		return nil, errors.New("it is not a schema")
	}
	keywords = respelled(keywords)
	all, err := plainVariants(keywords)
	if err != nil {
		return nil, err
	}
	conditions, err := d.conditions(keywords, depth+1)
	if err != nil {
		return nil, err
	}
	for _, condition := range conditions {
		if all, err = intersect(all, condition); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// plainVariants reads a schema as if it had no references and combinations.
func plainVariants(keywords object) ([]variant, error) {
	types := jsonTypes
	if declared, found := keywords["type"]; found {
		if types = names(declared); types == nil {
			return nil, errors.New("its type is not a list of names")
		}
	}
	var all []variant
	for _, name := range types {
		if name != "integer" && !slices.Contains(jsonTypes, name) {
			return nil, errors.New("it has an unknown type")
		}
		v := variant{typeName: name, keywords: object{}}
		for keyword, value := range keywords {
			only := keywordTypes[keyword]
			if !slices.Contains(resolvedKeywords, keyword) && (only == "" || only == v.family()) {
				v.keywords[keyword] = value
			}
		}
		all = append(all, v.enumerated()...)
	}
	return all, nil
}

// enumerated lists the values of a type that has so few.
func (v variant) enumerated() []variant {
	values := map[string][]any{"boolean": {true, false}, "null": {nil}}[v.typeName]
	if values == nil {
		return []variant{v}
	}
	all := fixedVariants(values...)
	for i := range all {
		all[i].keywords = v.keywords
	}
	return all
}

// resolvedKeywords leave no trace in a variant's keywords.
var resolvedKeywords = []string{"type", "enum", "const", "$ref", "$defs", "definitions", "allOf", "anyOf", "oneOf"}

// names reads a string or a list of strings, and returns nil for anything else.
func names(value any) []string {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	all := []string{}
	for _, item := range items {
		name, isText := item.(string)
		if !isText {
			return nil
		}
		all = append(all, name)
	}
	return all
}

// conditions returns what else a value must fit: one variant of each list.
func (d *document) conditions(keywords object, depth int) ([][]variant, error) {
	for _, keyword := range []string{"enum", "allOf", "anyOf", "oneOf"} {
		if _, isList := keywords[keyword].([]any); !isList && keywords[keyword] != nil {
			return nil, errors.New("its " + keyword + " is not a list")
		}
	}
	var conditions [][]variant
	if value, found := keywords["const"]; found {
		conditions = append(conditions, fixedVariants(value))
	}
	if values, found := keywords["enum"].([]any); found {
		conditions = append(conditions, fixedVariants(values...))
	}
	parts, _ := keywords["allOf"].([]any)
	if reference, found := keywords["$ref"]; found {
		target, found := d.resolve(reference)
		if !found {
			return nil, errors.New("its $ref " + spell(reference) + " cannot be followed")
		}
		parts = append(slices.Clone(parts), target)
	}
	for _, part := range parts {
		condition, err := d.variants(part, depth)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if branches, found := keywords[keyword].([]any); found {
			condition, err := d.union(branches, keyword == "oneOf", depth)
			if err != nil {
				return nil, err
			}
			conditions = append(conditions, condition)
		}
	}
	return conditions, nil
}

func fixedVariants(values ...any) []variant {
	all := make([]variant, len(values))
	for i, value := range values {
		all[i] = variant{typeName: typeOf(value), fixed: true, value: value}
	}
	return all
}

func typeOf(value any) string {
	switch value.(type) {
	case object:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case json.Number:
		if exact := number(value); exact != nil && exact.IsInt() {
			return "integer"
		}
		return "number"
	}
	return "null"
}

// union treats oneOf as anyOf, which is right only while no value can fit two branches.
func (d *document) union(branches []any, exclusive bool, depth int) ([]variant, error) {
	var all []variant
	for _, branch := range branches {
		more, err := d.variants(branch, depth)
		if err != nil {
			return nil, err
		}
		if len(all)+len(more) > maxVariants {
			return nil, errTooComplex
		}
		if exclusive && anyPair(all, more, func(a, b variant) bool { return !d.disjoint(a, b, depth) }) {
			return nil, errors.New("a value may fit several branches of its oneOf")
		}
		all = append(all, more...)
	}
	return all, nil
}

func anyPair(as, bs []variant, holds func(a, b variant) bool) bool {
	return slices.ContainsFunc(as, func(a variant) bool {
		return slices.ContainsFunc(bs, func(b variant) bool { return holds(a, b) })
	})
}

// disjoint reports whether no value can fit both: their types or values differ, or those of a required property.
func (d *document) disjoint(a, b variant, depth int) bool {
	if !a.overlaps(b) {
		return true
	}
	inA, _ := a.keywords["properties"].(object)
	inB, _ := b.keywords["properties"].(object)
	return slices.ContainsFunc(slices.Concat(names(a.keywords["required"]), names(b.keywords["required"])), func(name string) bool {
		if !isFixed(inA[name]) && !isFixed(inB[name]) {
			return false
		}
		as, errA := d.variants(inA[name], depth+1)
		bs, errB := d.variants(inB[name], depth+1)
		return errA == nil && errB == nil && !anyPair(as, bs, variant.overlaps)
	})
}

func isFixed(schema any) bool {
	keywords, _ := schema.(object)
	return keywords["const"] != nil || keywords["enum"] != nil
}

// intersect returns the variants of what fits one of each list.
func intersect(as, bs []variant) ([]variant, error) {
	if len(as) > maxVariants || len(bs) > maxVariants {
		return nil, errTooComplex
	}
	var all []variant
	for _, a := range as {
		for _, b := range bs {
			both := a
			if b.fixed {
				both.fixed, both.value = true, b.value
			}
			if b.typeName == "integer" {
				both.typeName = b.typeName
			}
			if !a.overlaps(b) {
				continue
			}
			var err error
			if both.keywords, err = mergeKeywords(a.keywords, b.keywords); err != nil {
				return nil, err
			}
			if all = append(all, both); len(all) > maxVariants {
				return nil, errTooComplex
			}
		}
	}
	return all, nil
}

// neighbours are sets of keywords whose meaning depends on the others that stand in the same schema.
var neighbours = [][]string{
	{"properties", "patternProperties", "additionalProperties"},
	{"items", "prefixItems"},
	{"if", "then", "else"},
	{"contains", "minContains", "maxContains"},
}

var errCombined = errors.New("it combines schemas that constrain the same thing")

// mergeKeywords writes two sets of conditions as one, where that keeps their meaning.
func mergeKeywords(a, b object) (object, error) {
	for _, set := range neighbours {
		inA := slices.DeleteFunc(slices.Clone(set), func(keyword string) bool { return a[keyword] == nil })
		inB := slices.DeleteFunc(slices.Clone(set), func(keyword string) bool { return b[keyword] == nil })
		onlyProperties := slices.Equal(inA, []string{"properties"}) && slices.Equal(inA, inB)
		if len(inA) > 0 && len(inB) > 0 && !onlyProperties {
			return nil, errCombined
		}
	}
	merged := object{}
	maps.Copy(merged, a)
	for keyword, second := range b {
		first, inBoth := merged[keyword]
		switch {
		case !inBoth, equal(first, second):
			merged[keyword] = second
		case slices.Contains(annotations, keyword), keyword == "default":
			merged[keyword] = []any{first, second}
		case keyword == "required":
			firstNames, _ := first.([]any)
			secondNames, _ := second.([]any)
			merged[keyword] = slices.Concat(firstNames, secondNames)
		case keyword == "properties":
			merged[keyword] = mergeProperties(first, second)
		default:
			return nil, errCombined
		}
	}
	return merged, nil
}

func mergeProperties(first, second any) object {
	merged := object{}
	for _, properties := range []any{first, second} {
		members, _ := properties.(object)
		for name, schema := range members {
			if earlier, found := merged[name]; found {
				schema = object{"allOf": []any{earlier, schema}}
			}
			merged[name] = schema
		}
	}
	return merged
}
