package report

// sdkDefault is a finding that an SDK causes when it is left as it comes, with the setting that mends it.
type sdkDefault struct {
	id string
	// transport is empty if the default holds on both.
	transport string
	text      string
}

// An entry belongs here once the default, and any setting that it names, has been seen on the wire with
// that version of the SDK. Each says what the SDK does, since a rule can be broken in other ways too.
var sdkDefaults = []sdkDefault{
	{"mcp.http.origin", "http", "TypeScript SDK 1.32 serves any `Origin` by default. Give the transport " +
		"`enableDnsRebindingProtection: true` and `allowedOrigins`."},
	{"mcp.http.origin", "http", "TypeScript SDK 2.6 serves any `Origin` by default. Before `handler.fetch`, return " +
		"`originValidationResponse(request, localhostAllowedOrigins())` if it is defined."},
	{"mcp.http.origin", "http", "Go SDK 1.8 checks only `Host` by default. Wrap the handler in `http.NewCrossOriginProtection().Handler`."},
	{"mcp.http.origin", "http", "FastMCP 3.1 serves any `Origin` by default."},
	{"mcp.rpc.batch", "stdio", "TypeScript SDK 2.6 and Go SDK 1.8 leave such a batch unanswered by default. Leave 2025-03-26 out of " +
		"the server's option `supportedProtocolVersions`, in Go `SupportedProtocolVersions`."},
	{"mcp.rpc.batch", "stdio", "TypeScript SDK 1.32 and FastMCP 3.1 leave a batch unanswered by default."},
	{"mcp.rpc.batch", "http", "FastMCP 3.1 refuses a batch with -32602 by default."},
	{"mcp.rpc.malformed", "http", "For an invalid envelope, TypeScript SDK 1.32 sends -32700 by default, and FastMCP 3.1 sends -32602."},
	{"mcp.rpc.malformed", "stdio", "By default, TypeScript SDK 1.32 and 2.6 and FastMCP 3.1 send no response to a broken line, and Go SDK 1.8 exits."},
	{"mcp.rpc.unknown-method", "", "FastMCP 3.1 sends -32602 by default."},
	{"mcp.rpc.unknown-method", "http", "Go SDK 1.8 sends 400 with plain text by default."},
	{"mcp.version.unsupported", "stdio", "TypeScript SDK 2.6 by default serves any version once it has served a good one."},
	{"mcp.tools.bad-cursor", "", anyCursor},
	{"mcp.page.bad-cursor", "", anyCursor},
	{"mcp.tools.unknown", "", "TypeScript SDK 1.32 and FastMCP 3.1 send a result with `isError` by default."},
	{"mcp.prompts.unknown", "", "FastMCP 3.1 sends error code 0 by default."},
	{"mcp.prompts.missing-argument", "", "FastMCP 3.1 sends error code 0 by default."},
	{"mcp.tasks.ignored", "", "A call with `task` gets -32603 from TypeScript SDK 1.32 by default, and `isError` from FastMCP 3.1."},
	{"mcp.capability.respected", "", "In FastMCP 3.1, `ctx.elicit` does not look at the client's capabilities."},
	{"mcp.rounds.declared", "", "Go SDK 1.8 sends a handler's input requests without looking at the client's capabilities."},
	{"oauth.dcr.response", "", "Python SDK 1.28 leaves out `client_secret_expires_at` by default. Set `client_secret_expiry_seconds`."},
	{"oauth.rs.invalid-token", "", "TypeScript SDK 1.32 sends 500 when the verifier throws a plain error. Throw `InvalidTokenError`."},
	{"compat.http.accept", "http", "By default, TypeScript SDK 1.32 and 2.6 and FastMCP 3.1 send 406, and Go SDK 1.8 sends 400. " +
		"With `json_response=True`, FastMCP serves `application/json`, though still not `*/*`."},
}

const anyCursor = "TypeScript SDK 1.32 and 2.6 and FastMCP 3.1 answer any cursor with the first page by default."

// sdkDefaults names the SDKs that give this finding by default. The wire does not say which one a server uses.
func (r *Result) sdkDefaults() []string {
	var texts []string
	for _, known := range sdkDefaults {
		if known.id == r.ID && (known.transport == "" || known.transport == r.Transport) {
			texts = append(texts, known.text)
		}
	}
	return texts
}
