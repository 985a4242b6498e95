package shape

import (
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
)

// The envelopes of JSON-RPC 2.0, as MCP narrows them in every revision.
var (
	anyEnvelope     = parse[*node](`{"required":["jsonrpc"],"type":"object","properties":{"jsonrpc":{"const":"2.0"}}}`)
	requestEnvelope = parse[*node](`{"properties":{"id":{"type":["string","integer"]},"method":{"type":"string"},"params":{"type":"object"}}}`)
	resultEnvelope  = parse[*node](`{"required":["id","result"],"properties":{"id":{"type":["string","integer"]}}}`)
	errorEnvelope   = parse[*node](`{"properties":{"error":{"type":"object","required":["code","message"],
		"properties":{"code":{"type":"integer"},"message":{"type":"string"}}}}}`)
)

// Envelope returns the ways in which a message is not JSON-RPC 2.0. An
// error may lack an id: whether it should have one depends on the request.
func Envelope(raw jsontext.Value) []string {
	if !utf8.Valid(raw) {
		return []string{"the message is not UTF-8"}
	}
	want := resultEnvelope
	switch hasError := Member(raw, "error") != nil; {
	case Member(raw, "method") != nil:
		want = requestEnvelope
	case hasError && Member(raw, "result") != nil:
		return []string{"the message has both result and error"}
	case hasError:
		want = errorEnvelope
	}
	return definitions{}.faults("message", raw, anyEnvelope, want)
}

// resultNames are the definitions of the results that are not empty. The schemas do not tie them to their methods.
var resultNames = map[string]string{
	"initialize":               "InitializeResult",
	"server/discover":          "DiscoverResult",
	"tools/list":               "ListToolsResult",
	"tools/call":               "CallToolResult",
	"resources/list":           "ListResourcesResult",
	"resources/templates/list": "ListResourceTemplatesResult",
	"resources/read":           "ReadResourceResult",
	"prompts/list":             "ListPromptsResult",
	"prompts/get":              "GetPromptResult",
	"completion/complete":      "CompleteResult",
	"subscriptions/listen":     "SubscriptionsListenResult",
	"tasks/get":                "GetTaskResult",
	"tasks/result":             "GetTaskPayloadResult",
	"tasks/cancel":             "CancelTaskResult",
	"tasks/list":               "ListTasksResult",
	"sampling/createMessage":   "CreateMessageResult",
	"elicitation/create":       "ElicitResult",
	"roots/list":               "ListRootsResult",
}

// Result returns the faults in the result of a method, whichever side answers it. Of a method or a
// resultType that the revision does not define, it checks only what all results share.
func Result(revision mcp.Revision, method string, raw jsontext.Value) []string {
	d, name := schemaOf(revision), resultNames[method]
	switch resultType := Text(raw, "resultType"); {
	case revision.Modern() && d.message(method, "InputRequest") != nil:
		// The answer to an input request has no resultType.
	case revision.Modern() && resultType == mcp.InputRequired:
		name = "InputRequiredResult"
	case revision.Modern() && resultType != "" && resultType != "complete":
		name = "Result"
	case d["CreateTaskResult"] != nil && isTask(method, raw):
		name = "CreateTaskResult"
	}
	if d[name] == nil {
		name = "Result"
	}
	return d.faults("result", raw, d[name])
}

// isTask says whether the request became a task, which is then all that its result holds.
func isTask(method string, result jsontext.Value) bool {
	return slices.Contains([]string{"tools/call", "sampling/createMessage", "elicitation/create"}, method) &&
		Member(result, "task") != nil && Member(result, "content") == nil && Member(result, "action") == nil
}

// Params returns the faults in the params of a request or a notification of either side, or of an entry of
// inputRequests. Params is nil if the message has none. A method that the revision does not define has no faults.
func Params(revision mcp.Revision, method string, params jsontext.Value) []string {
	d := schemaOf(revision)
	shared, message := d["Request"], d.message(method, "ClientRequest", "ServerRequest", "InputRequest")
	if message == nil {
		shared, message = d["Notification"], d.message(method, "ClientNotification", "ServerNotification")
	}
	switch {
	case message == nil:
		return nil
	case params != nil:
		// Before 2025-11-25 only the shared definition says what _meta holds.
		return d.faults("params", params, message.Properties["params"], shared.Properties["params"])
	case slices.Contains(message.Required, "params"):
		return []string{"params is missing"}
	}
	return nil
}

// Group is one of the sets into which a schema sorts its methods.
type Group string

// The groups. In 2026-07-28 input requests take the place of the server's requests.
const (
	ClientRequest      Group = "ClientRequest"
	ClientNotification Group = "ClientNotification"
	ServerRequest      Group = "ServerRequest"
	ServerNotification Group = "ServerNotification"
	InputRequest       Group = "InputRequest"
)

// Has says whether the method belongs to the group in a revision.
func (g Group) Has(revision mcp.Revision, method string) bool {
	return schemaOf(revision).message(method, string(g)) != nil
}

// Definition returns the faults of a value against a definition of the official schema, such as Task.
// Each begins with the path given. A revision without that definition finds no faults.
func Definition(revision mcp.Revision, name, path string, raw jsontext.Value) []string {
	d := schemaOf(revision)
	if d[name] == nil {
		return nil
	}
	return d.faults(path, raw, d[name])
}

// Cache returns the faults in the caching hints of a result.
func Cache(raw jsontext.Value) []string {
	d := schemaOf(mcp.Rev20260728)
	all := d["CacheableResult"].Properties
	hints := map[string]*node{"ttlMs": all["ttlMs"], "cacheScope": all["cacheScope"]}
	return d.faults("result", raw, &node{Type: typeNames{"object"}, Properties: hints, Required: []string{"cacheScope", "ttlMs"}})
}
