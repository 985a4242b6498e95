package mcp

import (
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
	Params jsontext.Value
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

// IsRequest reports whether the message expects a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// Param returns the value at a path of member names in the params, or nil.
func (m Message) Param(path ...string) jsontext.Value { return member(m.Params, path...) }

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
		text = "result " + wire.Excerpt(string(r.Result[:min(len(r.Result), 301)]), 300)
	case len(r.Body) > 0:
		text = wire.Excerpt(string(r.Body[:min(len(r.Body), 301)]), 300)
	case r.Status >= http.StatusMultipleChoices:
		text = "no body"
	}
	if r.Status == 0 {
		return text
	}
	return fmt.Sprintf("%d, %s", r.Status, text)
}

// settle picks the response to the first id that has one. Failing that it takes the first response,
// whatever its id: a request that the server could not read is answered without one.
func (r *Reply) settle(ids []jsontext.Value) {
	i := slices.IndexFunc(r.Messages, Message.IsResponse)
	for _, id := range ids {
		if own := slices.IndexFunc(r.Messages, func(m Message) bool { return m.Answers(id) }); own >= 0 {
			i = own
			break
		}
	}
	if i >= 0 {
		r.Message = r.Messages[i]
	}
}
