package mcp

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// Bounds that keep a hostile answer from costing many times its size.
const (
	// maxBatch is the longest array that is read as messages.
	maxBatch = 10_000
	// longestName is the longest id, token or method that is kept as it is.
	longestName = 1 << 10
)

// ParseMessages reads a message or a batch, and returns nothing for other text. The messages point into data.
func ParseMessages(data []byte) []Message {
	data = bytes.TrimSpace(data)
	if !jsontext.Value(data).IsValid(wire.Lenient) {
		return nil
	}
	batch := slices.Values([]jsontext.Value{data})
	if jsontext.Value(data).Kind() == '[' {
		batch = parts(data)
	}
	var messages []Message
	for raw := range batch {
		message, ok := parseMessage(raw)
		if !ok || len(messages) == maxBatch {
			return nil
		}
		messages = append(messages, message)
	}
	return messages
}

func parseMessage(raw jsontext.Value) (message Message, ok bool) {
	message.Raw = slices.Clip(raw)
	for name, value := range members(raw) {
		switch name {
		case "jsonrpc":
			ok = true
		case "id":
			message.ID, ok = value, true
		case "method":
			_ = wire.Decode(value, &message.Method)
		case "params":
			message.Params = value
		case "result":
			message.Result = value
		case "error":
			if value.Kind() == '{' {
				_ = wire.Decode(value, &message.Error)
			}
		}
	}
	return message, ok
}

// parts yields the elements of an array, or the names and values of an object in turn, without copying them.
func parts(value jsontext.Value) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(value), wire.Lenient)
		if _, err := decoder.ReadToken(); err != nil {
			return
		}
		for {
			part, err := decoder.ReadValue()
			end := int(decoder.InputOffset())
			if err != nil || !yield(value[end-len(part):end:end]) {
				return
			}
		}
	}
}

func members(value jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		if value.Kind() != '{' {
			return
		}
		var name []byte
		isName := true
		for part := range parts(value) {
			if isName {
				name, _ = jsontext.AppendUnquote(name[:0], part)
			} else if !yield(string(name), part) {
				return
			}
			isName = !isName
		}
	}
}

// member returns the value at a path of member names, or nil. Of a repeated name it takes the last.
// It copies nothing, so it suits results of any size.
func member(value jsontext.Value, path ...string) jsontext.Value {
	for _, wanted := range path {
		var found jsontext.Value
		for name, part := range members(value) {
			if name == wanted {
				found = part
			}
		}
		value = found
	}
	return value
}

// idText is the same for every spelling of one id, such as "é" and "\u00e9", or 1 and 1.0.
func idText(id jsontext.Value) string {
	if len(id) > 6*longestName {
		return fmt.Sprint("#", maphash.Bytes(resultSeed, id))
	}
	id = id.Clone()
	_ = id.Canonicalize(jsontext.CanonicalizeRawInts(false))
	return string(bytes.Trim(id, `"`))
}

// shortened keeps different texts different.
func shortened(text string) string {
	if len(text) <= longestName {
		return text
	}
	return fmt.Sprint("#", maphash.String(resultSeed, text))
}
