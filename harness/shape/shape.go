// Package shape says where a message departs from the schema of its revision. Unknown members are always legal.
//
// The schemas hold the structure of the official ones, from which go generate derives them. Values are judged
// in place, so a large message costs little memory, and a fault that repeats is reported only a few times.
package shape

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

const (
	// maxRepeats is how often one fault is reported for the items of a list or the members of a map.
	maxRepeats = 3
	// maxFaults is how many faults, repeats included, end the reading of a value.
	maxFaults = 10_000
)

// fault is a problem at a path. Those of one kind come from one clause of the schema.
type fault struct {
	kind kind
	text string
}

type kind struct {
	schema  *node
	missing string
}

// judge collects the faults of one value.
type judge struct {
	definitions
	faults []fault
	seen   int
}

// faults returns the faults of a value against all the schemas, each beginning with its path.
func (d definitions) faults(path string, value jsontext.Value, against ...*node) []string {
	if !value.IsValid(wire.Lenient) {
		return []string{path + " is not JSON"}
	}
	j := judge{definitions: d}
	for _, schema := range against {
		j.check(schema, path, bytes.TrimSpace(value))
	}
	var texts []string
	for _, f := range j.faults {
		texts = append(texts, f.text)
	}
	return texts
}

func (j *judge) add(f fault) {
	j.seen++
	repeats := 0
	for _, known := range j.faults {
		if known.text == f.text {
			return
		}
		if known.kind == f.kind {
			repeats++
		}
	}
	if repeats < maxRepeats {
		j.faults = append(j.faults, f)
	}
}

func (j *judge) wrong(schema *node, path string, value jsontext.Value, want string) {
	j.add(fault{kind{schema: schema}, fmt.Sprintf("%s is %s, not %s", path, describe(value), want)})
}

func (j *judge) missing(schema *node, path, name string) {
	j.add(fault{kind{schema, name}, path + "." + name + " is missing"})
}

func (j *judge) check(schema *node, path string, value jsontext.Value) {
	n := j.resolve(schema)
	for _, part := range n.AllOf {
		j.check(part, path, value)
	}
	switch {
	case n.AnyOf != nil:
		j.checkUnion(n, path, value)
	case n.allowed() != nil && !isAmong(value, n.allowed()):
		j.wrong(schema, path, value, listed(n.allowed()))
	case !n.Type.admit(value):
		j.wrong(schema, path, value, n.Type.String())
	case value.Kind() == '0' && n.Minimum != nil && number(value) < *n.Minimum:
		j.wrong(schema, path, value, fmt.Sprint(*n.Minimum, " or more"))
	case value.Kind() == '0' && n.Maximum != nil && number(value) > *n.Maximum:
		j.wrong(schema, path, value, fmt.Sprint(*n.Maximum, " or less"))
	case value.Kind() == '{':
		j.checkObject(n, path, value)
	case value.Kind() == '[' && n.Items != nil:
		j.checkArray(n, path, value)
	}
}

func (j *judge) checkObject(n *node, path string, value jsontext.Value) {
	if n.Properties == nil && n.Others == nil && n.Required == nil {
		return
	}
	absent := slices.Clone(n.Required)
	for name, member := range Members(value) {
		absent = slices.DeleteFunc(absent, func(required string) bool { return required == name })
		if schema := n.Properties[name]; schema != nil {
			j.check(schema, path+"."+name, member)
		} else if n.Others != nil && j.seen < maxFaults {
			j.check(n.Others, fmt.Sprintf("%s.%.80s", path, name), member)
		}
	}
	for _, name := range absent {
		j.missing(n, path, name)
	}
}

func (j *judge) checkArray(n *node, path string, value jsontext.Value) {
	for i, item := range Items(value) {
		if j.seen >= maxFaults {
			return
		}
		if i > 0 && i == n.MaxItems {
			j.add(fault{kind{schema: n}, fmt.Sprintf("%s has more than %d items", path, n.MaxItems)})
		}
		j.check(n.Items, path+"["+strconv.Itoa(i)+"]", item)
	}
}

// checkUnion reports the faults against the option that the value was most likely meant to be.
func (j *judge) checkUnion(n *node, path string, value jsontext.Value) {
	var types typeNames
	options := slices.DeleteFunc(j.options(n), func(option *node) bool {
		types = append(types, option.Type...)
		return !option.Type.admit(value)
	})
	if len(options) == 0 {
		j.wrong(n, path, value, types.String())
		return
	}
	for _, tag := range []string{"type", "method", "mode"} {
		options = j.tagged(n, options, tag, path, value)
	}
	var fewest []fault
	for _, option := range options {
		trial := judge{definitions: j.definitions}
		if trial.check(option, path, value); trial.faults == nil {
			return
		}
		if fewest == nil || len(trial.faults) < len(fewest) {
			fewest = trial.faults
		}
	}
	for _, f := range fewest {
		j.add(f)
	}
}

// tagged keeps the options that agree with the member which tells them apart. If none does, it reports that member.
func (j *judge) tagged(union *node, options []*node, tag, path string, value jsontext.Value) []*node {
	if !slices.ContainsFunc(options, func(option *node) bool { return option.Properties[tag] != nil }) {
		return options
	}
	given := Member(value, tag)
	var allowed []jsontext.Value
	options = slices.DeleteFunc(options, func(option *node) bool {
		property := option.Properties[tag]
		if property == nil || property.allowed() == nil {
			return false
		}
		allowed = append(allowed, property.allowed()...)
		if given == nil {
			return slices.Contains(option.Required, tag)
		}
		return !isAmong(given, property.allowed())
	})
	switch {
	case len(options) > 0:
	case given == nil:
		j.missing(union, path, tag)
	default:
		j.wrong(union, path+"."+tag, given, listed(allowed))
	}
	return options
}
