package planted

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/internal/testserver"
)

var onResources = beside("mcp.resources", "mcp.content", "mcp.page", "mcp.cache")

var resourceFaults = []Fault{
	{
		Name: "undeclared-resources", Breaks: "mcp.resources.capability", Only: onResources,
		Summary: "lists resources without the capability",
		Apply:   undeclared("resources"),
	},
	{
		Name: "resources-without-list", Breaks: "mcp.resources.capability", Only: onResources,
		Summary: "declares resources, and lacks resources/list",
		Apply:   unimplemented("resources/list"),
	},
	{
		Name: "nameless-resources", Breaks: "mcp.resources.list", Only: onResources,
		Summary: "lists resources without a name",
		Apply:   entries("resources/list", "resources", func(resource object) { resource.Delete("name") }),
	},
	{
		Name: "space-in-uri", Breaks: "mcp.resources.uri", Only: onResources,
		Summary: "lists a URI with a space",
		Apply:   testserver.AddResource(testserver.Resource{URI: "test://notes/to do", Name: "to do", Text: "nothing"}),
	},
	{
		Name: "resource-listed-twice", Breaks: "mcp.resources.unique", Only: onResources,
		Summary: "lists a resource twice",
		Apply:   func(c *config) { c.Resources = append(c.Resources[:1:1], c.Resources...) },
	},
	{
		Name: "unclosed-template", Breaks: "mcp.resources.templates", Only: onResources,
		Summary: "lists a template without its closing brace",
		Apply:   testserver.AddTemplate(testserver.Template{URITemplate: "test://shelves/{number", Name: "shelf"}),
	},
	{
		Name: "contents-without-uri", Breaks: "mcp.resources.read", Only: onResources, Over: both,
		Summary: "leaves uri out of a resource's contents",
		Apply:   entries("resources/read", "contents", func(item object) { item.Delete("uri") }),
	},
	{
		Name: "unreadable-resource", Breaks: "mcp.resources.readable", Only: onResources,
		Summary: "lists a resource that it cannot read",
		Apply: testserver.AddResource(testserver.Resource{URI: "test://gone", Name: "gone", Read: func(*call) (object, error) {
			return nil, testserver.Errorf(testserver.InternalError, "the file is gone")
		}}),
	},
	{
		Name: "read-drops-connection", Breaks: "mcp.resources.readable", Only: onResources, Revisions: nov25,
		Summary: "closes the connection when one of its resources is read",
		Apply: testserver.AroundHTTP(func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if bytes.Contains(body, []byte(testserver.CallerURI)) {
					panic(http.ErrAbortHandler)
				}
				r.Body = io.NopCloser(bytes.NewReader(body))
				next.ServeHTTP(w, r)
			})
		}),
	},
	{
		Name: "linked-contents-as-text", Breaks: "mcp.resources.read", Only: onResources, Revisions: nov25,
		Summary: "links to an unlisted resource whose contents are a string",
		Apply: testserver.All(
			returning(link("test://hidden")),
			testserver.AddResource(testserver.Resource{URI: "test://hidden", Unlisted: true, Read: contentsAsText}),
		),
	},
	{
		Name: "read-as-another-type", Breaks: "mcp.resources.readable", Only: onResources,
		Summary: "lists a resource as JSON, and reads it as plain text",
		Apply:   func(c *config) { c.Resource(testserver.TextURI).Extra["mimeType"] = "application/json" },
	},
	{
		Name: "image-as-text", Breaks: "mcp.resources.text", Only: onResources,
		Summary: "sends the bytes of an image as text",
		Apply:   testserver.AddResource(testserver.Resource{URI: "test://logo", Name: "logo", MIME: "image/png", Text: "\x89PNG\r\n\x1a\n\x00\x00"}),
	},
	{
		Name: "unknown-resource-crashes", Breaks: "mcp.resources.not-found", Only: onResources, Revisions: legacy,
		Summary: "answers an unknown URI with an internal error",
		Apply:   recoded("resources/read", testserver.InternalError),
	},
	{
		Name: "resources-only-listed", Breaks: "mcp.resources.readable", Only: []string{"mcp.resources"},
		Summary: "lists resources, and lacks resources/read",
		Apply:   unimplemented("resources/read"),
	},
	{
		Name: "exits-on-unknown-resource", Breaks: "mcp.resources.not-found", Only: []string{"mcp.resources"}, Over: stdio, Revisions: nov25,
		Summary: "exits when it is asked for an unknown URI",
		Apply: testserver.Errors(func(m *message) {
			if m.Body.Number("error", "code") == testserver.ResourceNotFound {
				die(m.Call)
			}
		}, "resources/read"),
	},
	{
		Name: "unknown-resource-404", Breaks: "compat.http.error-status", Revisions: nov25,
		Summary: "sends the error for an unknown URI with 404 within a session",
		Apply:   testserver.Errors(func(m *message) { m.Status = http.StatusNotFound }, "resources/read"),
	},
	{
		Name: "unknown-resource-500", Breaks: "compat.http.error-status", Revisions: nov25,
		Summary: "sends the error for an unknown URI with 500",
		Apply:   testserver.Errors(func(m *message) { m.Status = http.StatusInternalServerError }, "resources/read"),
	},
	{
		Name: "retired-resource-code", Breaks: "mcp.resources.missing", Only: beside("mcp.resources", "mcp.error"), Revisions: modern,
		Summary: "answers an unknown URI with -32002 in 2026-07-28",
		Apply:   recoded("resources/read", testserver.ResourceNotFound),
	},
	{
		Name: "default-uri", Breaks: "mcp.resources.bad-uri", Only: onResources,
		Summary: "reads a default resource when uri is no string",
		Apply: testserver.Method("resources/read", func(c *call, next handler) (object, error) {
			if c.Params.Text("uri") == "" {
				c.Params["uri"] = testserver.TextURI
			}
			return next(c)
		}),
	},
	{
		Name: "resources-by-connection", Breaks: "mcp.resources.stable", Only: beside("mcp.resources"), Revisions: modern, Over: stdio,
		Summary: "lists another resource to a connection that has read one",
		Apply: afterUse("resources/read", func(c *testserver.Catalogue) {
			c.Resources = append(c.Resources, testserver.Resource{URI: "test://recent", Name: "recent", Text: "something"})
		}),
	},

	{
		Name: "unusual-resources", Only: onResources,
		Summary: "has resources with odd but valid URIs, in several parts, empty, on the web, or too large to read",
		Apply: testserver.All(
			testserver.AddResource(testserver.Resource{URI: "urn:isbn:0451450523", Name: "book", MIME: "Text/Plain; charset=utf-8"}),
			testserver.AddResource(testserver.Resource{URI: "db://u@[::1]:5432/a%20b?c=d/e#f", Name: "row", Text: "żółć"}),
			testserver.AddResource(testserver.Resource{URI: "file:///folder", Name: "folder", MIME: "inode/directory", Read: folder}),
			testserver.AddResource(testserver.Resource{URI: "https://example.invalid/page", Name: "page", Read: contentsAsText}),
			testserver.AddResource(testserver.Resource{URI: "test://film", Name: "film", Extra: object{"size": 1 << 30}, Read: contentsAsText}),
			testserver.AddTemplate(testserver.Template{URITemplate: "search://{+path}/it's{/parts*}{?q,page:3}", Name: "search"}),
		),
	},
	{
		Name: "catch-all-template", Only: onResources,
		Summary: "has a template that matches every URI, and serves them all",
		Apply: testserver.All(
			testserver.AddTemplate(testserver.Template{URITemplate: "{+anything}", Name: "anything"}),
			testserver.Method("resources/read", func(c *call, next handler) (object, error) {
				if uri := c.Params.Text("uri"); uri != "" && c.Server.Catalogue().Resource(uri) == nil {
					c.Params["uri"] = testserver.TextURI
				}
				return next(c)
			}),
		),
	},
	{
		Name: "one-code-for-unknown-resources", Only: beside("mcp.resources", "mcp.error"),
		Summary: "answers an unknown URI with -32602 in every revision",
		Apply:   recoded("resources/read", testserver.InvalidParams),
	},
	{
		Name: "empty-lists", Only: beside("mcp.resources", "mcp.prompts", "mcp.completion", "mcp.page", "mcp.cache", "mcp.header"),
		Roles:   roles{harness.Changing: {}},
		Summary: "declares resources, prompts and completion, and lists nothing",
		Apply:   func(c *config) { c.Resources, c.Templates, c.Prompts, c.Tool(appTool).Extra = nil, nil, nil, nil },
	},
	{
		Name: "only-tools", Only: beside("mcp.resources", "mcp.prompts", "mcp.completion", "mcp.content", "mcp.page", "mcp.cache"), Over: both,
		Summary: "has no resources, prompts or completion",
		Apply:   testserver.All(withoutResources, testserver.Without("prompts"), testserver.Without("completions")),
	},
}

// afterUse changes the catalogue once the method has been called. On stdio, that is the state of one connection.
func afterUse(method string, change func(*testserver.Catalogue)) testserver.Option {
	return func(c *config) {
		var used atomic.Bool
		c.Apply(testserver.Method(method, func(c *call, next handler) (object, error) {
			if !used.Swap(true) {
				c.Server.Change(change)
			}
			return next(c)
		}))
	}
}

func folder(c *call) (object, error) {
	uri := strings.TrimSuffix(c.Params.Text("uri"), "/")
	return object{"contents": []object{
		{"uri": uri + "/a.txt", "mimeType": "text/plain", "text": "a"},
		{"uri": uri + "/b.bin", "blob": ""},
	}}, nil
}

// contentsAsText breaks the schema. In a legal variation it stands for what must not be asked for.
func contentsAsText(*call) (object, error) { return object{"contents": "a string"}, nil }
