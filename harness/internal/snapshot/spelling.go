package snapshot

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// acceptsNothing recognises false, and the way in which schemas wrote it before there was one.
func acceptsNothing(schema any) bool {
	keywords, _ := schema.(object)
	return schema == false || keywords["not"] == true || equal(keywords["not"], object{})
}

// matchAnything lists the patterns that are written for a string without conditions.
var matchAnything = []string{"", ".*", "^.*", `^[\s\S]*$`}

// respelled writes the keywords of older drafts and of OpenAPI as 2020-12 does.
func respelled(original object) object {
	keywords := maps.Clone(original)
	if types := names(keywords["type"]); types != nil && keywords["nullable"] == true {
		withNull := []any{"null"}
		for _, name := range types {
			withNull = append(withNull, name)
		}
		keywords["type"] = withNull
		delete(keywords, "nullable")
	}
	for inclusive, exclusive := range map[string]string{"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"} {
		if keywords[exclusive] == true && keywords[inclusive] != nil {
			keywords[exclusive] = keywords[inclusive]
			delete(keywords, inclusive)
		}
	}
	if tuple, isTuple := keywords["items"].([]any); isTuple && keywords["prefixItems"] == nil {
		keywords["prefixItems"], keywords["items"] = tuple, keywords["additionalItems"]
	}
	if acceptsNothing(keywords["additionalProperties"]) {
		keywords["additionalProperties"] = false
	}
	maps.DeleteFunc(keywords, saysNothing)
	return keywords
}

func saysNothing(keyword string, value any) bool {
	switch keyword {
	case "nullable", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum":
		return value == false
	case "pattern":
		pattern, isText := value.(string)
		return isText && slices.Contains(matchAnything, pattern)
	case "items":
		return value == nil
	}
	// It has no effect but after a list of items, where it has become items.
	return keyword == "additionalItems"
}

// simplified leaves out the variants that no value fits, and writes the limits of integers and tuples in one way.
func simplified(variants []variant) []variant {
	var kept []variant
	for _, v := range variants {
		v.keywords = maps.Clone(v.keywords)
		switch step := number(v.keywords["multipleOf"]); {
		case v.fixed && v.admits(v.value) == no:
			continue
		case v.fixed && v.family() != "string":
			delete(v.keywords, "format")
		case step != nil && step.IsInt():
			v.typeName = "integer"
			if equal(v.keywords["multipleOf"], json.Number("1")) {
				delete(v.keywords, "multipleOf")
			}
		case v.typeName == "array":
			simplifyArray(v.keywords)
		}
		kept = append(kept, v)
	}
	return kept
}

func simplifyArray(keywords object) {
	if tuple, _ := keywords["prefixItems"].([]any); acceptsNothing(keywords["items"]) {
		if !atMost(keywords["maxItems"], len(tuple)) {
			keywords["maxItems"] = json.Number(strconv.Itoa(len(tuple)))
		}
		delete(keywords, "items")
	}
}

// fulfils reports whether the variant's other keywords leave no value that could break this one.
func (v variant) fulfils(keyword string, value any) bool {
	switch keyword {
	case "uniqueItems":
		return atMost(v.keywords["maxItems"], 1)
	case "minProperties":
		required := slices.Compact(slices.Sorted(slices.Values(names(v.keywords["required"]))))
		return atMost(value, len(required))
	}
	return false
}

// atMost reports whether a value is a number, and no greater than n.
func atMost(value any, n int) bool {
	exact := number(value)
	return exact != nil && exact.Cmp(whole(n)) <= 0
}
