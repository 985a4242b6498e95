package planted

import "example.com/mcpconform/harness/internal/testserver"

var onMetadata = beside("mcp.meta", "mcp.extension", "mcp.icons", "mcp.error", "mcp.result", "mcp.rpc.outgoing")

var metadataFaults = []Fault{
	{
		Name: "progress-as-text", Breaks: "mcp.rpc.outgoing", Only: beside("mcp.progress"),
		Summary: "writes the total of its progress as a string",
		Apply:   testserver.Sent("notifications/progress", func(params object) { params["total"] = "100%" }),
	},
	{
		Name: "underscored-meta-key", Breaks: "mcp.meta.keys", Only: onMetadata,
		Summary: "begins a key of _meta with an underscore",
		Apply:   withMeta(object{"_internal": true}),
	},
	{
		Name: "reserved-meta-key", Breaks: "mcp.meta.reserved", Only: onMetadata,
		Summary: "invents a key of _meta under a prefix of MCP",
		Apply:   withMeta(object{"tools.mcp.com/cost": 1}),
	},
	{
		Name: "uuid-as-traceparent", Breaks: "mcp.meta.trace", Given: []string{"unusual-meta"}, Only: onMetadata, Revisions: modern,
		Summary: "sends a UUID as traceparent",
		Apply:   withMeta(object{"traceparent": "0af76519-16cd-43dd-8448-eb211c80319c"}),
	},
	{
		Name: "tools-by-client-name", Breaks: "mcp.meta.identity-neutral", Only: onMetadata, Revisions: modern,
		Summary: "shows all of its tools only to a client whose name it knows",
		Apply: testserver.Results(func(c *call, result object) {
			if name := c.Params.Text("_meta", testserver.MetaClientInfo, "name"); name != "mcpconform" {
				result["tools"] = result.Objects("tools")[1:]
			}
		}, "tools/list"),
	},
	{
		Name: "code-reserved-by-json-rpc", Breaks: "mcp.error.application", Only: onMetadata, Revisions: modern,
		Summary: "has a tool that fails with the code -32500",
		Apply:   withTool(testserver.Tool{Run: func(*call) (object, error) { return nil, testserver.Errorf(-32500, "the quota is used up") }}),
	},
	{
		Name: "unknown-result-type", Breaks: "mcp.result.type", Only: onMetadata, Revisions: modern,
		Summary: "gives a prompt the result type of an extension that the client did not declare",
		Apply: testserver.All(
			testserver.Declared(func(capabilities object) { capabilities.Set(object{}, "extensions", "com.example/streaming") }),
			testserver.Results(func(_ *call, result object) { result["resultType"] = "streaming" }, "prompts/get"),
		),
	},
	{
		Name: "extension-without-prefix", Breaks: "mcp.extension.ids", Only: onMetadata, Revisions: modern,
		Summary: "declares an extension without a prefix",
		Apply:   testserver.Declared(func(capabilities object) { capabilities.Set(object{}, "extensions", "billing") }),
	},
	{
		Name: "unknown-extension-crashes", Breaks: "mcp.extension.fallback", Only: onMetadata, Revisions: modern,
		Summary: "meets an extension that it does not know with an internal error",
		Apply:   unknownExtensions(testserver.InternalError),
	},
	{
		Name: "icon-over-http", Breaks: "mcp.icons.source", Only: onMetadata,
		Summary: "has an icon at an http: address",
		Apply:   entries("prompts/list", "prompts", func(prompt object) { prompt["icons"] = []object{{"src": "http://example.invalid/a.png"}} }),
	},

	{
		Name: "unusual-meta", Only: onMetadata,
		Summary: "sends trace context, and keys of _meta that are odd but valid",
		Apply: withMeta(object{
			"traceparent": "00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01", "tracestate": "a=1, b@c=x y", "baggage": "user=a%20b;p, n=1",
			"com.example/": 1, "a-1.b/c_d.e-f": 1, "com.example.mcp/x": 1, "openai/outputTemplate": object{"_inner": 1},
		}),
	},
	{
		Name: "refuses-unknown-extensions", Only: onMetadata, Revisions: modern,
		Summary: "refuses a request with an extension that it does not know",
		Apply:   unknownExtensions(testserver.InvalidParams),
	},
}

// withMeta adds members to the _meta of each tool's result.
func withMeta(members object) testserver.Option {
	return testserver.Results(func(_ *call, result object) {
		for key, value := range members {
			result.Set(value, "_meta", key)
		}
	}, "tools/call")
}

func unknownExtensions(code int) testserver.Option {
	return testserver.Method("tools/list", func(c *call, next handler) (object, error) {
		for id := range c.Capabilities.Object("extensions") {
			if id != testserver.TasksExtension && id != testserver.AppsExtension {
				return nil, testserver.Errorf(code, "there is no extension %s", id)
			}
		}
		return next(c)
	})
}
