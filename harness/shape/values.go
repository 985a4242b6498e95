package shape

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// Members yields the members of a JSON object as parts of it, without copying or decoding them.
// Of any other value it yields nothing.
func Members(object jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		var name jsontext.Value
		for _, part := range parts(object, '{') {
			if name == nil {
				name = part
				continue
			}
			if !yield(text(name), part) {
				return
			}
			name = nil
		}
	}
}

// Items yields the items of a JSON array, as Members does for an object.
func Items(array jsontext.Value) iter.Seq2[int, jsontext.Value] { return parts(array, '[') }

// Member returns the value that a path of names leads to, or nil. Of repeated names the last counts, as in most parsers.
func Member(value jsontext.Value, names ...string) jsontext.Value {
	for _, wanted := range names {
		var found jsontext.Value
		for name, member := range Members(value) {
			if name == wanted {
				found = member
			}
		}
		value = found
	}
	return value
}

// Text returns the string that a path of names leads to. It is empty for any other value.
func Text(value jsontext.Value, names ...string) string { return text(Member(value, names...)) }

func parts(value jsontext.Value, kind jsontext.Kind) iter.Seq2[int, jsontext.Value] {
	return func(yield func(int, jsontext.Value) bool) {
		if value.Kind() != kind {
			return
		}
		// The decoder reads a bytes.Buffer in place.
		decoder := jsontext.NewDecoder(bytes.NewBuffer(value), wire.Lenient)
		_, _ = decoder.ReadToken()
		for i := 0; decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; i++ {
			part, err := decoder.ReadValue()
			end := int(decoder.InputOffset())
			if err != nil || !yield(i, value[end-len(part):end:end]) {
				return
			}
		}
	}
}

func text(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	// Beside the error for invalid UTF-8 comes the text with replacement characters.
	unquoted, _ := jsontext.AppendUnquote(nil, bytes.TrimSpace(value))
	return string(unquoted)
}
