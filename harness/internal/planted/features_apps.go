package planted

import (
	"slices"

	"example.com/mcpconform/harness/internal/testserver"
)

const appTool = "show_app"

var onApps = beside("ext.ui", "mcp.resources.read", "mcp.resources.readable", "mcp.meta.keys")

var appFaults = []Fault{
	{
		Name: "interface-not-served", Breaks: "ext.ui.link", Only: onApps, Over: both,
		Summary: "names an interface that it does not serve",
		Apply:   func(c *config) { c.Tool(appTool).Extra.Set("ui://testserver/gone", "_meta", "ui", "resourceUri") },
	},
	{
		Name: "hidden-interface-as-html", Breaks: "ext.ui.content", Given: []string{"interface-only-for-hosts"}, Only: onApps,
		Summary: "serves an interface as plain text/html",
		Apply:   func(c *config) { c.Resource(testserver.AppURI).MIME = "text/html" },
	},
	{
		Name: "visible-to-user", Breaks: "ext.ui.meta", Only: onApps,
		Summary: `gives a tool the visibility "user"`,
		Apply:   func(c *config) { c.Tool(appTool).Extra.Set([]string{"user"}, "_meta", "ui", "visibility") },
	},
	{
		Name: "undeclared-script-origin", Breaks: "ext.ui.csp", Only: onApps,
		Summary: "has an interface that loads a script from an origin which it does not declare",
		Apply:   func(c *config) { c.Resource(testserver.AppURI).Extra.Delete("_meta", "ui", "csp") },
	},
	{
		Name: "interface-without-content", Breaks: "ext.ui.fallback", Only: onApps,
		Summary: "returns no content from a tool with an interface",
		Apply: func(c *config) {
			c.Tool(appTool).Run = func(*call) (object, error) { return object{"content": []object{}}, nil }
		},
	},

	{
		Name: "interface-only-for-hosts", Only: onApps,
		Summary: "does not list its interface, and names it only to clients that declare MCP Apps",
		Apply: testserver.All(
			func(c *config) { c.Resource(testserver.AppURI).Unlisted = true },
			testserver.Without("extensions", testserver.AppsExtension),
			testserver.Results(func(c *call, result object) {
				for _, tool := range result.Objects("tools") {
					if !c.Capabilities.Has("extensions", testserver.AppsExtension) {
						tool.Delete("_meta")
					}
				}
			}, "tools/list"),
		),
	},
	{
		Name: "no-extensions", Only: beside("ext.ui", "mcp.resources.bad-uri"), Revisions: legacy,
		Summary: "has no interface, and refuses a client that declares extensions",
		Apply: testserver.All(
			func(c *config) { c.Tool(appTool).Extra, c.Resource(testserver.AppURI).Unlisted = nil, true },
			testserver.Without("extensions"),
			testserver.Method("initialize", func(c *call, next handler) (object, error) {
				if c.Params.Has("capabilities", "extensions") {
					return nil, testserver.Errorf(testserver.InvalidParams, "there is no capability extensions")
				}
				return next(c)
			}),
		),
	},
	{
		Name: "unusual-interface", Only: onApps,
		Summary: "sends its interface as a blob, with a comment first, a link to the web and origins by wildcard",
		Apply: func(c *config) {
			app := c.Resource(testserver.AppURI)
			app.MIME = "text/html; profile=mcp-app"
			app.Blob = slices.Concat([]byte("<!-- built -->\n"), []byte(app.Text), []byte(`<a href="https://example.org/help">Help</a>`))
			app.Extra.Set([]string{"https://*.example.com"}, "_meta", "ui", "csp", "resourceDomains")
			c.Tool(appTool).Extra.Set(testserver.AppURI, "_meta", "ui/resourceUri")
		},
	},
}
