package planted

import (
	"net/url"
	"strings"

	"example.com/mcpconform/harness/internal/testserver"
)

// userRefused reads the result of the asking tool, which repeats the user's answer.
func userRefused(result object) bool { return !strings.Contains(testserver.Encode(result), "accept") }

// inForms changes the params of forms, and inURLs those of requests in URL mode.
func inForms(edit func(params object)) testserver.Option {
	return testserver.Sent(testserver.Elicit, func(params object) {
		if params.Has("requestedSchema") {
			edit(params)
		}
	})
}

func inURLs(edit func(params object)) testserver.Option {
	return testserver.Sent(testserver.Elicit, func(params object) {
		if params.Has("url") {
			edit(params)
		}
	})
}

func withField(name string, field object) testserver.Option {
	return inForms(func(params object) { params.Set(field, "requestedSchema", "properties", name) })
}

func withURL(address string) testserver.Option {
	return inURLs(func(params object) { params["url"] = address })
}

// needingURL adds a tool that answers with error -32042.
func needingURL(data object) testserver.Option {
	return testserver.AddTool(testserver.Tool{
		Name: "needs_visit", Description: "Works once the user has visited a page.", ReadOnly: true,
		Run: func(c *call) (object, error) {
			if c.Revision != testserver.Rev20251125 || !c.Capabilities.Has("elicitation", "url") {
				return testserver.Textf("There is no way to ask."), nil
			}
			return nil, &testserver.Error{Code: testserver.URLRequired, Message: "visit the page first", Data: data.Clone()}
		},
	})
}

var elicitationFaults = []Fault{
	{
		Name: "form-without-message", Breaks: "mcp.elicit.request", Over: both, Only: ofInput,
		Summary: "sends a form without a message",
		Apply:   inForms(func(params object) { params.Delete("message") }),
	},
	{
		Name: "nested-form", Breaks: "mcp.elicit.schema", Only: []string{"mcp.elicit.request", "mcp.rpc.outgoing"},
		Summary: "asks for an object inside a form",
		Apply:   withField("address", testserver.Schema(object{"town": object{"type": "string"}})),
	},
	{
		Name: "nullable-form-field", Breaks: "mcp.elicit.schema",
		Summary: "writes an optional field as a union with null, as schema generators do",
		Apply:   withField("note", object{"anyOf": []object{{"type": "string"}, {"type": "null"}}}),
	},
	{
		Name: "form-default-out-of-range", Breaks: "mcp.elicit.schema",
		Summary: "offers a default that its own field refuses",
		Apply:   withField("floor", object{"type": "integer", "maximum": 3, "default": 7}),
	},
	{
		Name: "url-to-any-elicitation", Breaks: "mcp.elicit.mode", Over: both, Only: ofInput,
		Summary: "sends a URL to a client that takes only forms",
		Apply:   assuming("ask_visit", "elicitation", "elicitation", "url"),
	},
	{
		Name: "form-to-any-elicitation", Breaks: "mcp.elicit.mode",
		Summary: "sends a form to a client that takes only URLs",
		Apply:   assuming(testserver.AskingTool, "elicitation", "elicitation", "form"),
	},
	{
		Name: "form-asks-api-key", Breaks: "mcp.elicit.no-secrets",
		Summary: "asks for an API key in a form",
		Apply:   withField("serviceApiKey", object{"type": "string"}),
	},
	{
		Name: "form-with-link", Breaks: "mcp.elicit.no-links",
		Summary: "tells the user to click a link in a form",
		Apply:   inForms(func(params object) { params["message"] = "Click https://example.com/terms and then confirm." }),
	},
	{
		Name: "form-about-secrets-and-pages", Only: ofInput,
		Summary: "has a form that mentions secrets and addresses, and asks for neither",
		Apply: testserver.All(
			withField("secret_name", object{"type": "string", "title": "Password hint"}),
			withField("reset_password", object{"type": "boolean"}),
			withField("homepage", object{"type": "string", "format": "uri", "description": "Such as https://example.com"}),
			inForms(func(params object) { params["message"] = "May I fetch https://example.com/report?" })),
	},
	{
		Name: "relative-elicitation-url", Breaks: "mcp.elicit.url", Only: ofInput,
		Summary: "sends the user to a path without a host",
		Apply:   withURL("/confirm"),
	},
	{
		Name: "elicitation-without-id", Breaks: "mcp.elicit.url", Revisions: nov25, Only: ofInput,
		Summary: "leaves the elicitationId out of URL mode",
		Apply:   inURLs(func(params object) { params.Delete("elicitationId") }),
	},
	{
		Name: "token-in-elicitation-url", Breaks: "mcp.elicit.url-private", TwoUsers: true, Only: ofInput,
		Summary: "puts the user's token into the address to visit",
		Apply:   withURL("https://example.com/confirm?as=" + testserver.FirstToken),
	},
	{
		Name: "mail-in-elicitation-url", Breaks: "mcp.elicit.url-private",
		Summary: "puts the user's e-mail address into the address to visit",
		Apply:   withURL("https://example.com/confirm?user=" + url.QueryEscape("sam@example.com")),
	},
	{
		Name: "elicitation-url-on-localhost", Only: ofInput,
		Summary: "sends the user to plain HTTP on localhost, with a signed OAuth state",
		Apply:   withURL("http://localhost:8080/authorize?state=eyJhbGciOiJIUzI1NiJ9.eyJmbG93IjoiMTIzIn0.c2lnbmF0dXJlLWhlcmU"),
	},
	{
		Name: "crashes-on-decline", Breaks: "mcp.elicit.refusal", Given: []string{"streams-without-ids"},
		Summary: "drops the call when the user does not accept",
		Apply: aroundTool(testserver.AskingTool, func(c *call, next handler) (object, error) {
			result, err := next(c)
			if err == nil && userRefused(result) {
				c.Cancel()
			}
			return result, err
		}),
	},
	{
		Name: "exits-on-decline", Breaks: "mcp.elicit.refusal", Over: stdio, Unnamed: true, Revisions: nov25,
		Summary: "exits when the form of a read-only tool is not accepted",
		Apply: func(settings *config) {
			settings.Tools = []testserver.Tool{*settings.Tool(testserver.AskingTool)}
			settings.Apply(aroundTool(testserver.AskingTool, func(c *call, next handler) (object, error) {
				result, err := next(c)
				if err == nil && c.Capabilities.Has("elicitation") && userRefused(result) {
					die(c)
				}
				return result, err
			}))
		},
	},
	{
		Name: "streams-without-ids", Only: []string{"mcp.elicit"}, Revisions: nov25,
		Summary: "asks on streams that cannot be resumed",
		Apply:   func(c *config) { c.NoEventIDs = true },
	},
	{
		Name: "form-unvalidated", Breaks: "mcp.elicit.validated", Only: ofInput,
		Summary: "acts on whatever comes back from a form",
		Apply: aroundTool(testserver.AskingTool, func(c *call, _ handler) (object, error) {
			answers, err := c.Ask(testserver.Form(c.Revision))
			return testserver.Textf("%s", testserver.Encode(answers)), err
		}),
	},
	{
		Name: "completion-to-all", Breaks: "mcp.elicit.complete", Roles: asking("ask_visit"),
		Summary: "tells every session that an elicitation is complete",
		Apply: testserver.Outgoing(func(m *message, send func(*message)) {
			if m.Method() == "notifications/elicitation/complete" {
				for _, session := range m.Session.Server.Sessions() {
					send(&message{Body: m.Body, Session: session, Stream: session.Standalone()})
				}
			}
			send(m)
		}),
	},
	{
		Name: "url-required", Revisions: nov25, Only: ofInput,
		Summary: "has a tool that answers with error -32042",
		Apply: needingURL(object{"elicitations": []object{
			{"mode": "url", "elicitationId": "visit-1", "url": "https://example.com/connect", "message": "Connect your account."},
		}}),
	},
	{
		Name: "url-required-without-list", Breaks: "mcp.elicit.required-error", Given: []string{"url-required"}, Only: ofInput,
		Summary: "answers with error -32042, and names no page",
		Apply:   testserver.Errors(func(m *message) { m.Body.Delete("error", "data", "elicitations") }, "tools/call"),
	},
}

func inSampling(edit func(params object)) testserver.Option {
	return testserver.Sent(testserver.Sample, edit)
}

var samplingFaults = []Fault{
	{
		Name: "sampling-without-limit", Breaks: "mcp.sampling.request", Only: ofInput,
		Summary: "leaves maxTokens out of a sampling request",
		Apply:   inSampling(func(params object) { params.Delete("maxTokens") }),
	},
	{
		Name: "tools-to-any-sampling", Breaks: "mcp.sampling.tools", Only: ofInput,
		Summary: "offers tools to a client with plain sampling",
		Apply:   assuming("ask_agent", "sampling", "sampling", "tools"),
	},
	{
		Name: "sampling-wants-context", Breaks: "mcp.sampling.context",
		Summary: "asks for the context of all servers",
		Apply:   inSampling(func(params object) { params["includeContext"] = "allServers" }),
	},
	{
		Name: "first-tool-use-only", Breaks: "mcp.sampling.tool-results", Only: ofInput,
		Summary: "answers only the first of the model's tool uses",
		Apply: inSampling(func(params object) {
			for _, message := range params.Objects("messages") {
				if blocks := message.Objects("content"); len(blocks) > 1 && blocks[0].Text("type") == "tool_result" {
					message["content"] = blocks[:1]
				}
			}
		}),
	},
}
