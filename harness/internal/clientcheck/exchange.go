package clientcheck

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/internal/helper"
)

// kind says what an exchange is for.
type kind int

const (
	other kind = iota
	rpc
	resourceDocument
	serverDocument
	// The rest are requests to an authorization server.
	registration
	authorization
	tokenRequest
)

// exchange is an Exchange, read.
type exchange struct {
	Exchange
	kind     kind
	address  *url.URL
	revision mcp.Revision
	// messages are the client's in an MCP request, and call is the first of them. answers are the server's.
	call
	messages, answers messages
	// reply is the response to the call, on whichever stream it came.
	reply reply
	// firstOnConnection is the number of the earliest exchange on the same connection.
	firstOnConnection int
	// workBefore is the time that the server took for all earlier exchanges.
	workBefore time.Duration
	// opening is the initialize that a legacy request belongs to, if it was seen.
	opening *exchange
	// params are the query of an authorization request, or the form of a token request.
	params   url.Values
	document document
}

// call is what most judges read of a client's message.
type call struct {
	ID     jsontext.Value `json:"id"`
	RPC    string         `json:"method"`
	Params struct {
		Meta         map[string]jsontext.Value `json:"_meta"`
		Offer        mcp.Revision              `json:"protocolVersion"`
		Cursor       jsontext.Value            `json:"cursor"`
		Name         string                    `json:"name"`
		Arguments    jsontext.Value            `json:"arguments"`
		RequestState jsontext.Value            `json:"requestState"`
	} `json:"params"`
}

func (c call) isRequest() bool { return c.RPC != "" && c.ID != nil }

// reply is the server's JSON-RPC response.
type reply struct {
	Result *struct {
		mcp.ToolResult
		Version    mcp.Revision `json:"protocolVersion"`
		NextCursor *string      `json:"nextCursor"`
		Tools      []mcp.Tool   `json:"tools"`
	} `json:"result"`
	Error *mcp.Error `json:"error"`
}

// decode reads text up to the first value that does not fit T.
func decode[T any, Text ~string | ~[]byte](text Text) (value T) {
	_ = wire.Decode([]byte(text), &value)
	return value
}

func readExchange(recorded Exchange) *exchange {
	address, err := url.Parse(recorded.URL)
	if err != nil {
		address = &url.URL{}
	}
	e := &exchange{Exchange: recorded, address: address, params: address.Query()}
	get, post := e.Method == http.MethodGet, e.Method == http.MethodPost
	switch path := address.Path; {
	case e.Method == http.MethodOptions:
	case path == "/mcp":
		e.kind = rpc
		e.readCall()
	case get && strings.Contains(path, "protected-resource"):
		e.kind = resourceDocument
		e.document.ResourceMetadata = decode[oauth.ResourceMetadata](e.ResponseBody)
	case get && (strings.Contains(path, "/oauth-authorization-server") || strings.Contains(path, "/openid-configuration")):
		e.kind = serverDocument
		e.document.server = decode[oauth.ServerMetadata](e.ResponseBody)
	case post && strings.HasSuffix(path, "/register"):
		e.kind = registration
	case get && strings.HasSuffix(path, "/authorize") && e.params.Has("client_id"):
		e.kind = authorization
	case post && strings.HasSuffix(path, "/token"):
		e.kind = tokenRequest
		e.params, _ = url.ParseQuery(e.RequestBody) // the server refuses a broken form
	}
	return e
}

func (e *exchange) readCall() {
	if !e.isBatch() {
		if jsontext.Value(e.RequestBody).IsValid() {
			e.call = decode[call](e.RequestBody)
		}
	} else if batch := decode[[]call](e.RequestBody); len(batch) > 0 {
		e.call = batch[0]
	}
}

func (e *exchange) isBatch() bool { return strings.HasPrefix(strings.TrimSpace(e.RequestBody), "[") }

func (e *exchange) stdio() bool { return e.RequestHeader.Get(helper.HeaderStdio) != "" }

func (e *exchange) succeeded() bool { return e.Status/100 == 2 }

// session names the legacy session of a request. On stdio that is the process.
func (e *exchange) session() string {
	return cmp.Or(e.RequestHeader.Get(helper.HeaderStdio), e.RequestHeader.Get(mcp.HeaderSession))
}

// opened names the session that the answer to an initialize began.
func (e *exchange) opened() string {
	return cmp.Or(e.RequestHeader.Get(helper.HeaderStdio), e.ResponseHeader.Get(mcp.HeaderSession))
}

// claimed is the revision that a request names for itself.
func (e *exchange) claimed() mcp.Revision {
	if e.RPC == "initialize" {
		return min(e.Params.Offer, mcp.Rev20251125)
	}
	return cmp.Or(decode[mcp.Revision](e.Params.Meta[mcp.MetaVersion]), mcp.Revision(e.RequestHeader.Get(mcp.HeaderVersion)))
}

// endpoint is the address without its query.
func (e *exchange) endpoint() string { return e.origin() + e.address.EscapedPath() }

func (e *exchange) origin() string { return oauth.Origin(e.URL) }

// label names a request in a finding.
func (e *exchange) label() string { return cmp.Or(e.RPC, e.Method+" "+e.address.Path) }

// sameCall reports whether two requests ask for the same thing.
func (e *exchange) sameCall(other *exchange) bool {
	return e.Method == other.Method && e.RPC == other.RPC && e.Params.Name == other.Params.Name &&
		string(e.Params.Arguments) == string(other.Params.Arguments) && string(e.Params.Cursor) == string(other.Params.Cursor)
}

// cut reports whether the request was too long to be kept whole.
func (e *exchange) cut() bool { return len(e.RequestBody) == keptBody }

// in returns the exchange for a finding that belongs to another revision.
func (e *exchange) in(revision mcp.Revision) *exchange {
	moved := *e
	moved.revision = revision
	return &moved
}

// shown is the exchange as reports show it: a line on stdio has no address, headers or status.
func (e *exchange) shown() wire.Exchange {
	if !e.stdio() {
		return e.Exchange.Exchange
	}
	lines := make([]string, len(e.answers))
	for i, answer := range e.answers {
		lines[i] = string(answer.Raw)
	}
	return wire.Exchange{Method: wire.Stdio, RequestBody: e.RequestBody, ResponseBody: strings.Join(lines, "\n")}
}
