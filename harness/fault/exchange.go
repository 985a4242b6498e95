package fault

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
	mcpPath            = "/mcp"
	resourcePath       = "/.well-known/oauth-protected-resource"
	metadataPath       = "/.well-known/oauth-authorization-server"
	openIDMetadataPath = "/.well-known/openid-configuration"
	registerPath       = "/oauth/register"
	authorizePath      = "/oauth/authorize"
	tokenPath          = "/oauth/token"
	revokePath         = "/oauth/revoke"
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

// at reports whether the request is for path or something beneath it.
func (r *Request) at(path string) bool {
	return r.URL.Path == path || strings.HasPrefix(r.URL.Path, path+"/")
}

// base is the public URL as the client dialled it.
func (r *Request) base() string { return "http://" + r.Host }

func (r *Request) rpcMethod() string { return r.Body.text("method") }

func (r *Request) modern() bool { return r.Body.has("params", "_meta", mcp.MetaVersion) }

// copy returns a request that can be changed and sent besides this one.
func (r *Request) copy() *Request {
	twin := *r
	twin.Request = r.Clone(r.Context())
	return &twin
}

// another returns a request of the proxy's own, with this one's headers and a JSON body or none.
func (r *Request) another(method, path string, body Body) *Request {
	other := r.copy()
	other.Method, other.URL, other.Body = method, &url.URL{Path: path}, body
	other.Header.Set("Content-Type", mcp.MediaJSON)
	return other
}

// params are the OAuth parameters: the form of a POST, else the query.
func (r *Request) params() url.Values {
	if r.Method != http.MethodPost {
		return r.URL.Query()
	}
	form, _ := url.ParseQuery(string(r.Body)) // the server refuses a broken form
	return form
}

func (r *Request) param(name string) string { return r.params().Get(name) }

// setParam replaces an OAuth parameter; an empty value removes it.
func (r *Request) setParam(name, value string) {
	params := r.params()
	if params.Set(name, value); value == "" {
		params.Del(name)
	}
	if r.Method == http.MethodPost {
		r.Body = Body(params.Encode())
	} else {
		r.URL.RawQuery = params.Encode()
	}
}

// errorCode is the JSON-RPC error's code, or 0.
func (r *Response) errorCode() int {
	code, _ := strconv.Atoi(string(r.Body.get("error", "code")))
	return code
}

func bare(status int) *Response { return &Response{Status: status, Header: http.Header{}} }

func typed(status int, mediaType string, body Body) *Response {
	return &Response{Status: status, Header: http.Header{"Content-Type": {mediaType}}, Body: body}
}

func jsonResponse(status int, body Body) *Response { return typed(status, mcp.MediaJSON, body) }

// rpcResult answers r, with what every result needs in its revision.
func rpcResult(r *Request, result object) *Response {
	body := encode(object{"jsonrpc": "2.0", "id": r.Body.get("id"), "result": result})
	if r.modern() {
		body = body.with(cmp.Or(body.text("result", "resultType"), "complete"), "result", "resultType").
			with(object{"name": "obop", "version": "0"}, "result", "_meta", mcp.MetaServerInfo)
	}
	return jsonResponse(http.StatusOK, body)
}

func rpcError(r *Request, status, code int, message string) *Response {
	return jsonResponse(status, encode(object{
		"jsonrpc": "2.0", "id": r.Body.get("id"), "error": object{"code": code, "message": message},
	}))
}

func oauthError(code string) *Response {
	response := jsonResponse(http.StatusBadRequest, encode(object{"error": code}))
	response.Header.Set("Cache-Control", "no-store")
	return response
}
