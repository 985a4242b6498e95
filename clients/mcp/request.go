package mcp

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Headers of the Streamable HTTP transport.
const (
	HeaderSession = "Mcp-Session-Id"
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
	HeaderParam   = "Mcp-Param-"
)

// Keys of _meta in 2026-07-28.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
	MetaServerInfo   = "io.modelcontextprotocol/serverInfo"
	MetaLogLevel     = "io.modelcontextprotocol/logLevel"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// Request is something to send. The Client builds correct ones; a probe
// changes one property and passes it to Send.
type Request struct {
	// ID is nil in a notification.
	ID     jsontext.Value
	Method string
	Params Object
	// Body, if not nil, is sent in place of the message above.
	Body []byte
	// HTTPMethod and Header mean nothing on stdio. Only a POST has a body.
	HTTPMethod string
	Header     http.Header
	// Probe marks the request in the Traffic as wrong on purpose. A wrong envelope,
	// version or transport header is noticed without it; wrong params are not.
	Probe bool

	isAnswer bool
}

// Request builds a request with a new id.
func (c *Client) Request(method string, params Object) *Request {
	request := c.Notification(method, params)
	id := c.shared().lastID.Add(1)
	request.ID = strconv.AppendInt(nil, id, 10)
	if meta := c.meta(method, id); len(meta) > 0 {
		if request.Params == nil {
			request.Params = Object{}
		}
		given, _ := params["_meta"].(Object)
		maps.Copy(meta, given)
		request.Params["_meta"] = meta
	}
	if !c.Revision.Modern() {
		return request
	}
	for _, key := range []string{"uri", "name"} {
		if name, ok := params[key].(string); ok {
			request.Header.Set(HeaderName, HeaderValue(name))
		}
	}
	return request
}

func (c *Client) meta(method string, id int64) Object {
	meta := Object{}
	if c.Revision.Modern() {
		meta = Object{MetaVersion: c.Revision, MetaCapabilities: c.capabilities(), MetaClientInfo: clientInfo()}
	}
	if !c.Verbose || !slices.Contains([]string{"tools/call", "resources/read", "prompts/get"}, method) {
		return meta
	}
	// Tokens are of both types, and never equal to the id, which a server might send in their place.
	if meta["progressToken"] = id + 1_000_000; id%2 == 0 {
		meta["progressToken"] = fmt.Sprint("progress-", id)
	}
	if c.Revision.Modern() {
		meta[MetaLogLevel] = "debug"
	}
	return meta
}

func (c *Client) capabilities() Object {
	declared := Object{}
	maps.Copy(declared, c.Capabilities)
	return declared
}

// Notification builds a message that expects no response.
func (c *Client) Notification(method string, params Object) *Request {
	request := c.Raw("")
	request.Body, request.Method, request.Params = nil, method, maps.Clone(params)
	if c.Revision.Modern() {
		request.Header.Set(HeaderMethod, method)
	}
	return request
}

// Raw wraps any text in the headers of this connection.
func (c *Client) Raw(body string) *Request {
	header := http.Header{"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"}}
	if c.Token != "" {
		header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.SessionID != "" {
		header.Set(HeaderSession, c.SessionID)
	}
	if c.Revision >= Rev20250618 {
		header.Set(HeaderVersion, string(c.Revision))
	}
	return &Request{Body: []byte(body), HTTPMethod: http.MethodPost, Header: header}
}

// Bodiless builds a GET, DELETE or other HTTP request without a message.
func (c *Client) Bodiless(httpMethod string) *Request {
	request := c.Raw("")
	request.HTTPMethod = httpMethod
	request.Header.Del("Content-Type")
	return request
}

// Batch joins messages in one array, which only 2025-03-26 allows.
func (c *Client) Batch(requests ...*Request) (*Request, error) {
	parts := make([][]byte, len(requests))
	for i, request := range requests {
		var err error
		if parts[i], err = request.Encode(); err != nil {
			return nil, err
		}
	}
	return c.Raw("[" + string(bytes.Join(parts, []byte(","))) + "]"), nil
}

// Encode returns the text that is sent.
func (r *Request) Encode() ([]byte, error) {
	if r.Body != nil {
		return r.Body, nil
	}
	body, err := json.Marshal(struct {
		JSONRPC string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id,omitzero"`
		Method  string         `json:"method"`
		Params  Object         `json:"params,omitzero"`
	}{"2.0", r.ID, r.Method, r.Params}, json.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", r.Method, err)
	}
	return body, nil
}

// Meta returns the request's _meta for changing, or nil if it has none.
func (r *Request) Meta() Object {
	meta, _ := r.Params["_meta"].(Object)
	return meta
}

// HeaderValue spells text for Mcp-Name or Mcp-Param-*: as it is where a header can carry it, else in Base64.
func HeaderValue(text string) string {
	plain := text == strings.TrimSpace(text) && !strings.HasPrefix(text, "=?base64?") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if plain {
		return text
	}
	return Base64Value(text)
}

// Base64Value is the encoded form of a header value.
func Base64Value(text string) string {
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}

func clientInfo() Object { return Object{"name": "mcpconform", "version": "1"} }
