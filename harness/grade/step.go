package grade

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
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

// step is an exchange, read.
type step struct {
	Exchange
	kind     kind
	address  *url.URL
	revision mcp.Revision
	// messages are those of an MCP request, and message is the first of them.
	message
	messages []message
	reply    reply
	// opening is the initialize that a legacy request belongs to, if it was seen.
	opening *step
	// params are the query of an authorization request, or the form of a token request.
	params   url.Values
	document document
}

// message is what a client sends.
type message struct {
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

func (m message) isRequest() bool { return m.RPC != "" && m.ID != nil }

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

func readStep(exchange Exchange) *step {
	address, err := url.Parse(exchange.URL)
	if err != nil {
		address = &url.URL{}
	}
	s := &step{Exchange: exchange, address: address, params: address.Query()}
	get, post := s.Method == http.MethodGet, s.Method == http.MethodPost
	switch path := address.Path; {
	case s.Method == http.MethodOptions:
	case path == "/mcp":
		s.kind = rpc
		s.readMessages()
	case get && strings.Contains(path, "protected-resource"):
		s.kind = resourceDocument
		s.document.ResourceMetadata = decode[oauth.ResourceMetadata](s.ResponseBody)
	case get && (strings.Contains(path, "/oauth-authorization-server") || strings.Contains(path, "/openid-configuration")):
		s.kind = serverDocument
		s.document.server = decode[oauth.ServerMetadata](s.ResponseBody)
	case post && strings.HasSuffix(path, "/register"):
		s.kind = registration
	case get && strings.HasSuffix(path, "/authorize") && s.params.Has("client_id"):
		s.kind = authorization
	case post && strings.HasSuffix(path, "/token"):
		s.kind = tokenRequest
		s.params, _ = url.ParseQuery(s.RequestBody) // the server refuses a broken form
	}
	return s
}

func (s *step) readMessages() {
	if s.isBatch() {
		s.messages = decode[[]message](s.RequestBody)
	} else if jsontext.Value(s.RequestBody).IsValid() {
		s.messages = []message{decode[message](s.RequestBody)}
	}
	if len(s.messages) > 0 {
		s.message = s.messages[0]
	}
	// In the streams of the fault proxy, the response is the last event and has one line.
	answer := s.ResponseBody
	if at := strings.LastIndex(answer, "\ndata: "); at >= 0 {
		answer = answer[at+len("\ndata: "):]
	}
	s.reply = decode[reply](answer)
}

func (s *step) isBatch() bool { return strings.HasPrefix(strings.TrimSpace(s.RequestBody), "[") }

func (s *step) stdio() bool { return s.RequestHeader.Get(HeaderStdio) != "" }

func (s *step) succeeded() bool { return s.Status/100 == 2 }

// session names the legacy session of a request. On stdio that is the process.
func (s *step) session() string {
	return cmp.Or(s.RequestHeader.Get(HeaderStdio), s.RequestHeader.Get(mcp.HeaderSession))
}

// opened names the session that the answer to an initialize began.
func (s *step) opened() string {
	return cmp.Or(s.RequestHeader.Get(HeaderStdio), s.ResponseHeader.Get(mcp.HeaderSession))
}

// claimed is the revision that a request names for itself.
func (s *step) claimed() mcp.Revision {
	if s.RPC == "initialize" {
		return min(s.Params.Offer, mcp.Rev20251125)
	}
	return cmp.Or(decode[mcp.Revision](s.Params.Meta[mcp.MetaVersion]), mcp.Revision(s.RequestHeader.Get(mcp.HeaderVersion)))
}

// endpoint is the address without its query.
func (s *step) endpoint() string { return s.origin() + s.address.EscapedPath() }

func (s *step) origin() string { return oauth.Origin(s.URL) }

// label names a request in a finding.
func (s *step) label() string { return cmp.Or(s.RPC, s.Method+" "+s.address.Path) }

// sameCall reports whether two requests ask for the same thing.
func (s *step) sameCall(other *step) bool {
	return s.Method == other.Method && s.RPC == other.RPC && s.Params.Name == other.Params.Name &&
		string(s.Params.Arguments) == string(other.Params.Arguments) && string(s.Params.Cursor) == string(other.Params.Cursor)
}
