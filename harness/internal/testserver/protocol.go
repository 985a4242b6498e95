package testserver

import (
	"fmt"
	"net/http"
)

// The revisions. They sort as strings.
const (
	Rev20250326 = "2025-03-26"
	Rev20250618 = "2025-06-18"
	Rev20251125 = "2025-11-25"
	Rev20260728 = "2026-07-28"
)

// Keys of _meta, and ids of extensions.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
	MetaServerInfo   = "io.modelcontextprotocol/serverInfo"
	MetaLogLevel     = "io.modelcontextprotocol/logLevel"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
	MetaRelatedTask  = "io.modelcontextprotocol/related-task"
	TasksExtension   = "io.modelcontextprotocol/tasks"
	AppsExtension    = "io.modelcontextprotocol/ui"
)

// Error codes.
const (
	ParseError         = -32700
	InvalidRequest     = -32600
	MethodNotFound     = -32601
	InvalidParams      = -32602
	InternalError      = -32603
	SessionNotFound    = -32001
	ResourceNotFound   = -32002
	HeaderMismatch     = -32020
	MissingCapability  = -32021
	UnsupportedVersion = -32022
	URLRequired        = -32042
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// maxMessage bounds what a client may send at once.
	maxMessage = 8 << 20
)

// Error is a JSON-RPC error. A handler's other errors become -32603.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    Object `json:"data,omitzero"`
	// Status is the HTTP status, if it is not 200.
	Status int `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns a JSON-RPC error.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func badRequest(code int, format string, args ...any) *Error {
	err := Errorf(code, format, args...)
	err.Status = http.StatusBadRequest
	return err
}

func missingCapabilities(required Object) *Error {
	err := badRequest(MissingCapability, "the client must declare %s", Encode(required))
	err.Data = Object{"requiredCapabilities": required}
	return err
}

// Notification builds a notification. Its params may be nil.
func Notification(method string, params Object) Object {
	body := Object{"jsonrpc": "2.0", "method": method}
	if params != nil {
		body["params"] = params
	}
	return body
}
