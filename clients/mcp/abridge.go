package mcp

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// What is kept of an error above keptMessage. Scenarios hold on to many refusals, and read only their beginnings.
const (
	keptOfValue = 64 << 10
	keptDepth   = 3
)

// readMessages is ParseMessages for what a server sends. Of a large error it returns a short copy, and the text of that.
func readMessages(data []byte) ([]byte, []Message) {
	if refusal := largeError(data); refusal != nil {
		at := bytes.Index(data, refusal)
		data = slices.Concat(data[:at], abridge(nil, refusal, 1), data[at+len(refusal):])
	}
	return data, ParseMessages(data)
}

// largeError returns the error of a message above keptMessage that holds little else, and otherwise nil.
func largeError(data jsontext.Value) jsontext.Value {
	// Looking for the name first spares a large result from being read twice.
	if len(data) <= keptMessage || !bytes.Contains(data[:keptOfValue], []byte(`"error"`)) {
		return nil
	}
	if refusal := member(data, "error"); len(data)-len(refusal) <= keptOfValue {
		return refusal
	}
	return nil
}

// abridge appends the value with the beginning of each long string, array or object in it.
func abridge(out []byte, value jsontext.Value, depth int) []byte {
	kind := value.Kind()
	switch {
	case len(value) <= keptOfValue:
		return append(out, value...)
	case kind == '"':
		// The cut may fall inside an escape, and the text up to there comes beside the error.
		start, _ := jsontext.AppendUnquote(nil, slices.Concat(value[:keptOfValue], []byte(`"`)))
		out, _ = jsontext.AppendQuote(out, wire.Excerpt(string(start), max(len(start)-1, 0)))
		return out
	case kind != '{' && kind != '[':
		return append(out, '0')
	}
	// The error's own members are all kept, since its code may come last.
	limit, count := len(out)+keptOfValue, 0
	out = append(out, value[0])
	for part := range parts(value) {
		isValue := kind == '{' && count%2 == 1
		if !isValue && (depth == keptDepth || (depth > 1 && len(out) > limit)) {
			break
		}
		if isValue {
			out = append(out, ':')
		} else if count > 0 {
			out = append(out, ',')
		}
		out, count = abridge(out, part, depth+1), count+1
	}
	return append(out, value[len(value)-1])
}
