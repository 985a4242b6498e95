package mcp

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// Error codes of JSON-RPC 2.0 §5.1, then those of MCP 2026-07-28.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602

	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
)

// Object is a free-form JSON object, such as params or a tool's arguments.
type Object = map[string]any

// Error is a JSON-RPC error object.
type Error struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

func (e *Error) Error() string {
	return fmt.Sprintf("error %d %q", e.Code, wire.Excerpt(e.Message, 200))
}

// ModernOnly reports whether the error, which may be nil, refuses a version and offers no legacy one instead.
func (e *Error) ModernOnly() bool {
	var data struct {
		Supported []Revision `json:"supported"`
	}
	return e != nil && e.Code == CodeUnsupportedVersion && json.Unmarshal(e.Data, &data) == nil &&
		len(data.Supported) > 0 && slices.Min(data.Supported).Modern()
}

// Message is one JSON-RPC message. It is read leniently, so that a check can
// say what is wrong with Raw instead of seeing no message at all.
type Message struct {
	Raw    jsontext.Value
	ID     jsontext.Value
	Method string
	Result jsontext.Value
	Error  *Error
}

// IsResponse reports whether the message carries a result or an error.
func (m Message) IsResponse() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

// Answers reports whether the message is the response to id. It overlooks an
// id that changed its type; compare ID to see that.
func (m Message) Answers(id jsontext.Value) bool {
	return m.IsResponse() && idText(m.ID) == idText(id)
}

// idText is the same for every spelling of one id, such as "é" and "\u00e9", or 1 and 1.0.
func idText(id jsontext.Value) string {
	id = id.Clone()
	_ = id.Canonicalize(jsontext.CanonicalizeRawInts(false))
	return string(bytes.Trim(id, `"`))
}

// parseMessages reads a message or a batch. It returns nothing for other text.
func parseMessages(data []byte) []Message {
	batch := []jsontext.Value{bytes.Clone(bytes.TrimSpace(data))}
	if batch[0].Kind() == '[' && wire.Decode(data, &batch) != nil {
		return nil
	}
	var messages []Message
	for _, raw := range batch {
		var members map[string]jsontext.Value
		if wire.Decode(raw, &members) != nil {
			return nil
		}
		message := Message{Raw: raw, ID: members["id"], Result: members["result"]}
		_ = wire.Decode(members["method"], &message.Method)
		if members["error"].Kind() == '{' {
			_ = wire.Decode(members["error"], &message.Error)
		}
		if members["jsonrpc"] == nil && message.ID == nil {
			return nil
		}
		messages = append(messages, message)
	}
	return messages
}

// Reply is everything that one request brought back.
type Reply struct {
	// Message is the response to the request, or the zero value if there was none.
	Message
	// Messages also holds the rest of a batch and what the server sent unasked.
	Messages []Message
	// Junk holds the stdout lines and stream events that were not messages.
	Junk []string
	// Status is zero on stdio. Body is empty for an event stream.
	Status int
	Header http.Header
	Body   []byte
	// Record is the exchange, for citing it in a later scenario.
	Record *wire.Entry
}

// Err is nil if the request succeeded. A JSON-RPC error is returned as *Error.
func (r *Reply) Err() error {
	switch {
	case r.Error != nil:
		return r.Error
	case r.Result == nil || r.Status >= http.StatusMultipleChoices:
		return fmt.Errorf("no result: %s", r)
	}
	return nil
}

// Decode stores the result in v, or returns Err.
func (r *Reply) Decode(v any) error {
	if err := r.Err(); err != nil {
		return err
	}
	if err := wire.Decode(r.Result, v); err != nil {
		return fmt.Errorf("read the result: %w", err)
	}
	return nil
}

// String describes the reply in one line.
func (r *Reply) String() string {
	text := "no response"
	switch {
	case r.Error != nil:
		text = r.Error.Error()
	case r.Result != nil:
		text = "result " + wire.Excerpt(string(r.Result), 300)
	case len(r.Body) > 0:
		text = wire.Excerpt(string(r.Body), 300)
	case r.Status >= http.StatusMultipleChoices:
		text = "no body"
	}
	if r.Status == 0 {
		return text
	}
	return fmt.Sprintf("%d, %s", r.Status, text)
}

// add files one line, event or body, and returns the messages in it.
func (r *Reply) add(data []byte) []Message {
	messages := parseMessages(data)
	if messages == nil {
		r.Junk = append(r.Junk, string(data))
	}
	r.Messages = append(r.Messages, messages...)
	return messages
}

// settle picks the response, and reports whether every id has one.
func (r *Reply) settle(ids []jsontext.Value) bool {
	for _, id := range slices.Backward(ids) {
		i := slices.IndexFunc(r.Messages, func(m Message) bool { return m.Answers(id) })
		if i < 0 {
			return false
		}
		r.Message = r.Messages[i]
	}
	return true
}

// settleForAny takes the first response, whatever its id: a request that
// the server could not read is answered without one.
func (r *Reply) settleForAny() {
	if i := slices.IndexFunc(r.Messages, Message.IsResponse); i >= 0 && r.Raw == nil {
		r.Message = r.Messages[i]
	}
}
