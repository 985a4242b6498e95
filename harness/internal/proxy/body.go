package proxy

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Body is the text of a request or answer. Its methods read it as JSON and return changed copies.
// They leave alone whatever is not JSON, and every value off their path, large numbers included.
type Body []byte

// Object is free-form JSON on its way into a Body.
type Object = map[string]any

// MarshalJSON lets a Body be part of another.
func (b Body) MarshalJSON() ([]byte, error) {
	if len(b) == 0 {
		return []byte("null"), nil
	}
	return b, nil
}

// Encode returns a value as JSON.
func Encode(value any) Body {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err) // only strings, numbers and JSON that was read before get here
	}
	return text
}

// Members is nil unless b is an object.
func (b Body) Members() map[string]jsontext.Value {
	var members map[string]jsontext.Value
	if json.Unmarshal(b, &members) != nil {
		return nil
	}
	return members
}

func (b Body) Get(path ...string) Body {
	for _, name := range path {
		b = Body(b.Members()[name])
	}
	return b
}

func (b Body) Has(path ...string) bool { return b.Get(path...) != nil }

// Text is the string at path, or "".
func (b Body) Text(path ...string) string {
	var text string
	_ = json.Unmarshal(b.Get(path...), &text)
	return text
}

// Texts is the array of strings at path, or nil.
func (b Body) Texts(path ...string) []string {
	var texts []string
	if json.Unmarshal(b.Get(path...), &texts) != nil {
		return nil
	}
	return texts
}

// Items is the array at path, or nil.
func (b Body) Items(path ...string) []Body {
	var values []jsontext.Value
	if json.Unmarshal(b.Get(path...), &values) != nil {
		return nil
	}
	var items []Body
	for _, value := range values {
		items = append(items, Body(value))
	}
	return items
}

// With sets the value at path, making the objects that lead to it.
func (b Body) With(value any, path ...string) Body {
	if len(path) == 0 {
		return Encode(value)
	}
	members := b.Members()
	if members == nil {
		return b
	}
	child := Body(members[path[0]])
	if child == nil {
		child = Body("{}")
	}
	members[path[0]] = jsontext.Value(child.With(value, path[1:]...))
	return Encode(members)
}

func (b Body) Without(path ...string) Body {
	if !b.Has(path...) {
		return b
	}
	parent, name := path[:len(path)-1], path[len(path)-1]
	members := b.Get(parent...).Members()
	delete(members, name)
	return b.With(members, parent...)
}
