package toolschema

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"example.com/mcpconform/clients/wire"
)

// The limits of one compilation or validation. A hostile schema can make the latter exponential.
const (
	budget       = 3 * time.Second
	maxSteps     = 300_000
	maxValueSize = 1 << 20
	// Compiling takes time in the square of the number of subschemas.
	maxObjects = 5000
)

// checkSize refuses a schema that is too large to compile, without decoding it.
func checkSize(schema jsontext.Value) error {
	if len(schema) > maxValueSize {
		return fmt.Errorf("%w: the schema has more than 1 MiB", ErrUndecided)
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(schema), wire.Lenient)
	for count := 0; count <= maxObjects; {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil //nolint:nilerr // This is the end, or a fault that compiling reports.
		}
		// A boolean may be a subschema too.
		if kind := token.Kind(); kind == '{' || kind == 't' || kind == 'f' {
			count++
		}
	}
	return fmt.Errorf("%w: the schema has more than %d objects and booleans", ErrUndecided, maxObjects)
}

// within gives up on work that outlasts the budget. Compiling cannot be stopped, but it does end.
func within(work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-time.After(budget):
		return fmt.Errorf("%w within %s", ErrUndecided, budget)
	}
}

// exhausted unwinds a validation that has reached its limits.
type exhausted struct{}

// validateBounded counts the validator's steps in place of checking formats, which are only
// annotations. That is the one hook which it calls for every subschema.
func validateBounded(schema *jsonschema.Schema, instance any) (err error) {
	steps, deadline := 0, time.Now().Add(budget)
	count := &jsonschema.Format{Validate: func(any) error {
		if steps++; steps > maxSteps || time.Now().After(deadline) {
			panic(exhausted{})
		}
		return nil
	}}
	setFormats(reflect.ValueOf(schema), count)
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case exhausted{}:
			err = fmt.Errorf("%w in %d steps", ErrUndecided, maxSteps)
		default:
			panic(cause)
		}
	}()
	return schema.Validate(instance)
}

// setFormats gives the format to every schema that a value leads to.
func setFormats(value reflect.Value, format *jsonschema.Format) {
	if !value.IsValid() || !value.CanInterface() {
		return
	}
	if schema, ok := value.Interface().(*jsonschema.Schema); ok && schema != nil && value.Kind() == reflect.Pointer {
		// A metaschema is shared by all compilers, and must stay as it is.
		if schema.Format == format || !strings.HasPrefix(schema.Location, location) {
			return
		}
		schema.Format = format
	}
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		setFormats(value.Elem(), format)
	case reflect.Slice, reflect.Map:
		for _, item := range value.Seq2() {
			setFormats(item, format)
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			setFormats(field, format)
		}
	default:
	}
}
