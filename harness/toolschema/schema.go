// Package toolschema works with the JSON Schemas of a stranger's tools: it
// validates them and their values, and makes up arguments that fit or do not.
package toolschema

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// location is the address that each schema is compiled under.
const location = "https://tool.invalid/schema"

// ErrUndecided means that the schema needs something this package lacks, and may well be right.
var ErrUndecided = errors.New("cannot be checked")

// Check returns why a schema is invalid in its dialect, by default 2020-12.
func Check(schema jsontext.Value) error {
	if err := checkSize(schema); err != nil {
		return err
	}
	return within(func() error {
		_, _, err := compile(schema)
		return err
	})
}

// Validate returns why a value does not fit the schema. Formats are only annotations.
func Validate(schema, value jsontext.Value) error {
	if len(value) > maxValueSize {
		return fmt.Errorf("%w: it has more than 1 MiB", ErrUndecided)
	}
	if err := checkSize(schema); err != nil {
		return err
	}
	return within(func() error {
		compiled, exact, err := compile(schema)
		if err != nil {
			return fmt.Errorf("%w against a schema that does not compile", ErrUndecided)
		}
		instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
		if err != nil {
			return err
		}
		if err = firstFault(validateBounded(compiled, instance)); err != nil && !exact {
			return fmt.Errorf("%w: a pattern is beyond Go's regular expressions", ErrUndecided)
		}
		return err
	})
}

// compile reports the schema as not exact if it had to let a pattern match everything.
func compile(raw jsontext.Value) (schema *jsonschema.Schema, exact bool, err error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, false, err
	}
	exact = true
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	// With no loaders, a $ref reaches neither the network nor a file.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		if compiled, err := regexp.Compile(pattern); err == nil {
			return compiled, nil
		}
		exact = false
		return regexp.MustCompile(""), nil
	})
	if err = compiler.AddResource(location, document); err == nil {
		schema, err = compiler.Compile(location)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok && firstFault(invalid.Err) != nil {
		return nil, false, firstFault(invalid.Err)
	}
	if _, dangling := errors.AsType[*jsonschema.JSONPointerNotFoundError](err); dangling {
		return nil, false, errors.New(strings.ReplaceAll(err.Error(), location, ""))
	}
	if err != nil {
		return nil, false, fmt.Errorf("%w: %s", ErrUndecided, strings.ReplaceAll(err.Error(), location, ""))
	}
	return schema, exact, nil
}

// firstFault picks one cause from a tree of validation errors, or nil if formats alone are to blame.
func firstFault(err error) error {
	tree, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	if _, format := tree.ErrorKind.(*kind.Format); format {
		return nil
	}
	_, anyOf := tree.ErrorKind.(*kind.AnyOf)
	_, oneOf := tree.ErrorKind.(*kind.OneOf)
	var first error
	for _, cause := range tree.Causes {
		fault := firstFault(cause)
		if fault == nil && (anyOf || oneOf) {
			return nil
		}
		if first == nil {
			first = fault
		}
	}
	if tree.Causes != nil {
		return first
	}
	return fmt.Errorf("at /%s: %s", strings.Join(tree.InstanceLocation, "/"), tree.ErrorKind.LocalizedString(message.NewPrinter(language.English)))
}
