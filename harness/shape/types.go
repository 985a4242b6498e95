package shape

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var typesByKind = map[jsontext.Kind]string{
	'n': "null", 't': "boolean", 'f': "boolean", '"': "string", '0': "number", '{': "object", '[': "array",
}

func (t typeNames) admit(value jsontext.Value) bool {
	if t == nil || slices.Contains(t, typesByKind[value.Kind()]) {
		return true
	}
	return value.Kind() == '0' && slices.Contains(t, "integer") && number(value) == math.Trunc(number(value))
}

func (t typeNames) String() string {
	var phrases []string
	for _, name := range t {
		switch name {
		case "null":
			phrases = append(phrases, name)
		case "object", "array", "integer":
			phrases = append(phrases, "an "+name)
		default:
			phrases = append(phrases, "a "+name)
		}
	}
	return alternatives(phrases)
}

// number is infinite for what a float64 cannot hold.
func number(value jsontext.Value) float64 {
	n, _ := strconv.ParseFloat(string(value), 64)
	return n
}

// isAmong compares strings and numbers, the only constants in the schemas.
func isAmong(value jsontext.Value, allowed []jsontext.Value) bool {
	return slices.ContainsFunc(allowed, func(one jsontext.Value) bool {
		if value.Kind() == '0' {
			return one.Kind() == '0' && number(one) == number(value)
		}
		return value.Kind() == '"' && one.Kind() == '"' && text(one) == text(value)
	})
}

func listed(allowed []jsontext.Value) string {
	phrases := make([]string, len(allowed))
	for i, value := range allowed {
		phrases[i] = string(value)
	}
	return alternatives(phrases)
}

func alternatives(phrases []string) string {
	var distinct []string
	for _, phrase := range phrases {
		if !slices.Contains(distinct, phrase) {
			distinct = append(distinct, phrase)
		}
	}
	return strings.Join(distinct, " or ")
}

func describe(value jsontext.Value) string {
	const longest = 42
	switch kind := value.Kind(); {
	case kind == '{' || kind == '[':
		return "an " + typesByKind[kind]
	case len(value) > longest:
		return "a long " + typesByKind[kind]
	case kind == '"':
		return fmt.Sprintf("%q", text(value))
	}
	return string(value)
}
