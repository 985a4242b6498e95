package proxy

import (
	"cmp"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"example.com/mcpconform/clients/mcp"
)

// The reference server's routes.
const (
	MCPPath            = "/mcp"
	ResourcePath       = "/.well-known/oauth-protected-resource"
	MetadataPath       = "/.well-known/oauth-authorization-server"
	OpenIDMetadataPath = "/.well-known/openid-configuration"
	RegisterPath       = "/oauth/register"
	AuthorizePath      = "/oauth/authorize"
	TokenPath          = "/oauth/token"
	RevokePath         = "/oauth/revoke"
)

// Request is a request that has been read to its end. A fault may change it before passing it on.
type Request struct {
	*http.Request
	Body Body
	// Stdio marks a line of input, whose headers and status go nowhere.
	Stdio bool

	upstream *origin
}

// Response is an answer: a whole Body, or else Events.
type Response struct {
	Status int
	Header http.Header
	Body   Body
	// Events yields the text of each event of a stream, when the server sends it. It can be read once.
	Events iter.Seq[string]
}

// At reports whether the request is for path or something beneath it.
func (r *Request) At(path string) bool {
	return r.URL.Path == path || strings.HasPrefix(r.URL.Path, path+"/")
}

// Base is the public URL as the client dialled it.
func (r *Request) Base() string { return "http://" + r.Host }

func (r *Request) RPCMethod() string { return r.Body.Text("method") }

func (r *Request) Modern() bool { return r.Body.Has("params", "_meta", mcp.MetaVersion) }

// Copy returns a request that can be changed and sent besides this one.
func (r *Request) Copy() *Request {
	twin := *r
	twin.Request = r.Clone(r.Context())
	return &twin
}

// Another returns a request of the proxy's own, with this one's headers and a JSON body or none.
func (r *Request) Another(method, path string, body Body) *Request {
	other := r.Copy()
	other.Method, other.URL, other.Body = method, &url.URL{Path: path}, body
	other.Header.Set("Content-Type", mcp.MediaJSON)
	return other
}

// Params are the OAuth parameters: the form of a POST, else the query.
func (r *Request) Params() url.Values {
	if r.Method != http.MethodPost {
		return r.URL.Query()
	}
	form, _ := url.ParseQuery(string(r.Body)) // the server refuses a broken form
	return form
}

func (r *Request) Param(name string) string { return r.Params().Get(name) }

// SetParam replaces an OAuth parameter; an empty value removes it.
func (r *Request) SetParam(name, value string) {
	params := r.Params()
	if params.Set(name, value); value == "" {
		params.Del(name)
	}
	if r.Method == http.MethodPost {
		r.Body = Body(params.Encode())
	} else {
		r.URL.RawQuery = params.Encode()
	}
}

// ErrorCode is the JSON-RPC error's code, or 0.
func (r *Response) ErrorCode() int {
	code, _ := strconv.Atoi(string(r.Body.Get("error", "code")))
	return code
}

// Bare is an answer without a body.
func Bare(status int) *Response { return &Response{Status: status, Header: http.Header{}} }

// Typed is an answer of any media type.
func Typed(status int, mediaType string, body Body) *Response {
	return &Response{Status: status, Header: http.Header{"Content-Type": {mediaType}}, Body: body}
}

// JSONResponse is an answer in JSON.
func JSONResponse(status int, body Body) *Response { return Typed(status, mcp.MediaJSON, body) }

// RPCResult answers r, with what every result needs in its revision.
func RPCResult(r *Request, result Object) *Response {
	body := Encode(Object{"jsonrpc": "2.0", "id": r.Body.Get("id"), "result": result})
	if r.Modern() {
		body = body.With(cmp.Or(body.Text("result", "resultType"), "complete"), "result", "resultType").
			With(Object{"name": "obop", "version": "0"}, "result", "_meta", mcp.MetaServerInfo)
	}
	return JSONResponse(http.StatusOK, body)
}

// RPCError answers r with a JSON-RPC error.
func RPCError(r *Request, status, code int, message string) *Response {
	return JSONResponse(status, Encode(Object{
		"jsonrpc": "2.0", "id": r.Body.Get("id"), "error": Object{"code": code, "message": message},
	}))
}

// OAuthError is a refusal of the token endpoint.
func OAuthError(code string) *Response {
	response := JSONResponse(http.StatusBadRequest, Encode(Object{"error": code}))
	response.Header.Set("Cache-Control", "no-store")
	return response
}
