package command

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads a command's input into a struct. Names are exact, and an unknown name or a
// value of the wrong type is refused by its path. The refusal never repeats a value.
func Decode[T any](input jsontext.Value) (T, error) {
	var into T
	err := json.Unmarshal(input, &into, json.RejectUnknownMembers(true))
	if err == nil {
		return into, nil
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return into, BadRequest("the input is not valid JSON")
	}
	path := strings.ReplaceAll(strings.TrimPrefix(string(mismatch.JSONPointer), "/"), "/", ".")
	if errors.Is(err, json.ErrUnknownName) {
		return into, BadRequest("unknown argument %.100s", path)
	}
	if path == "" {
		path = "the input"
	}
	return into, BadRequest("%.100s must be %s", path, jsonType(mismatch.GoType))
}

// Decoded adapts a function of typed input to Command.Prepare.
func Decoded[T any](prepare func(context.Context, Caller, T) (Task, error)) func(context.Context, Call) (Task, error) {
	return func(ctx context.Context, call Call) (Task, error) {
		input, err := Decode[T](call.Input)
		if err != nil {
			return Task{}, err
		}
		return prepare(ctx, call.Caller, input)
	}
}

func jsonType(t reflect.Type) string {
	if t == nil {
		return "of another type"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return jsonType(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int32, reflect.Int64:
		return "an integer"
	case reflect.Float64:
		return "a number"
	case reflect.Slice, reflect.Array:
		return "an array"
	default:
		return "an object"
	}
}
