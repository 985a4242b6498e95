package testserver

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Object is a JSON object. In messages that hooks see, its values are Object, []any, string,
// json.Number, bool and nil. Its methods take a path of member names, and work on nil.
type Object map[string]any

// Get returns the value at path, or nil.
func (o Object) Get(path ...string) any {
	var value any = o
	for _, name := range path {
		parent, _ := value.(Object)
		value = parent[name]
	}
	return value
}

// Has reports whether there is a value other than null at path.
func (o Object) Has(path ...string) bool { return o.Get(path...) != nil }

// Text returns the string at path, or "".
func (o Object) Text(path ...string) string {
	text, _ := o.Get(path...).(string)
	return text
}

// Number returns the number at path, or 0.
func (o Object) Number(path ...string) float64 {
	text, _ := o.Get(path...).(json.Number)
	number, _ := text.Float64()
	return number
}

// Object returns the object at path, or nil.
func (o Object) Object(path ...string) Object {
	object, _ := o.Get(path...).(Object)
	return object
}

// Objects returns the objects in the array at path. Changing them changes o.
func (o Object) Objects(path ...string) []Object { return elements[Object](o.Get(path...)) }

// Texts returns the strings in the array at path.
func (o Object) Texts(path ...string) []string { return elements[string](o.Get(path...)) }

func elements[T any](array any) []T {
	typed, _ := array.([]T)
	items, _ := array.([]any)
	for _, item := range items {
		if value, ok := item.(T); ok {
			typed = append(typed, value)
		}
	}
	return typed
}

// Set puts the value at path, making the objects that lead to it.
func (o Object) Set(value any, path ...string) {
	switch {
	case o == nil:
	case len(path) == 1:
		o[path[0]] = value
	default:
		if o.Object(path[0]) == nil {
			o[path[0]] = Object{}
		}
		o.Object(path[0]).Set(value, path[1:]...)
	}
}

// Delete removes the member at path.
func (o Object) Delete(path ...string) {
	delete(o.Object(path[:len(path)-1]...), path[len(path)-1])
}

// Clone returns a deep copy, with values of the types that Object names.
func (o Object) Clone() Object {
	value, _ := decode([]byte(Encode(o)))
	clone, _ := value.(Object)
	return clone
}

// Encode returns a value as JSON text, with members in the order of their names.
func Encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // messages are made of JSON values only
	}
	return string(text)
}

func decode(text []byte) (any, error) {
	if !json.Valid(text) {
		return nil, errors.New("the message is not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return withObjects(value), err
}

func withObjects(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			value[name] = withObjects(member)
		}
		return Object(value)
	case []any:
		for i, item := range value {
			value[i] = withObjects(item)
		}
	}
	return value
}
