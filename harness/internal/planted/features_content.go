package planted

import "example.com/mcpconform/harness/internal/testserver"

// gif is the first bytes of such an image, in Base64.
const gif = "R0lGODlhAQABAA=="

var onContent = beside("mcp.content", "mcp.prompts.get", "mcp.resources.read", "mcp.resources.uri")

var contentFaults = []Fault{
	{
		Name: "image-as-data-url", Breaks: "mcp.content.base64", Only: onContent,
		Summary: "sends an image as a data: URL",
		Apply:   returning(image("image/gif", "data:image/gif;base64,"+gif)),
	},
	{
		Name: "blob-not-encoded", Breaks: "mcp.content.base64", Only: onContent,
		Summary: "puts plain text into a resource's blob",
		Apply: entries("resources/read", "contents", func(item object) {
			if item.Has("blob") {
				item["blob"] = "one pixel"
			}
		}),
	},
	{
		Name: "extension-as-media-type", Breaks: "mcp.content.mime", Only: onContent,
		Summary: `gives a prompt's image the media type "gif"`,
		Apply:   prompting(image("gif", gif)),
	},
	{
		Name: "gif-called-png", Breaks: "mcp.content.mime", Only: onContent,
		Summary: "calls a GIF image/png",
		Apply:   returning(image("image/png", gif)),
	},
	{
		Name: "embeds-no-contents", Breaks: "mcp.content.embedded", Only: onContent,
		Summary: "embeds a resource without text or blob, in a tool's result and in a prompt",
		Apply: testserver.All(
			returning(embedded(object{"uri": testserver.TextURI, "mimeType": "text/plain"})),
			prompting(embedded(object{"uri": testserver.TextURI, "mimeType": "text/plain"})),
		),
	},
	{
		Name: "embeds-undeclared", Breaks: "mcp.content.embedded-capability", Only: onContent,
		Summary: "embeds a resource in a tool's result, and declares no resources",
		Apply: testserver.All(
			withoutResources,
			returning(embedded(object{"uri": testserver.TextURI, "mimeType": "text/plain", "text": "a note"})),
		),
	},
	{
		Name: "dead-link", Breaks: "mcp.content.link", Only: onContent, Revisions: sinceJune25,
		Summary: "links to a resource that it does not serve",
		Apply:   returning(link("test://nowhere")),
	},
	{
		Name: "link-before-its-revision", Breaks: "mcp.rpc.schema", Only: onContent, Revisions: []string{testserver.Rev20250326},
		Summary: "sends a resource_link in 2025-03-26",
		Apply:   returning(link(testserver.TextURI)),
	},
	{
		Name: "modified-as-http-date", Breaks: "mcp.content.modified", Only: onContent,
		Summary: "writes lastModified as an HTTP date",
		Apply: entries("resources/list", "resources", func(resource object) {
			resource.Set("Sun, 12 Jan 2025 15:00:58 GMT", "annotations", "lastModified")
		}),
	},

	{
		Name: "unusual-content", Only: onContent, Revisions: sinceJune25,
		Summary: "links to the web and to what it does not list, and has data that looks like broken blocks",
		Apply: withTool(testserver.Tool{Run: func(*call) (object, error) {
			data := testserver.Content(image("gif", "not Base64"), link("nowhere"))
			result := testserver.Content(
				testserver.TextBlock(testserver.Encode(data)),
				link("https://example.invalid/report"), link("test://colours/red"),
				image("Image/GIF; name=dot", gif), image("image/svg+xml", "PHN2Zy8+"),
				embedded(object{"uri": "urn:example:empty", "mimeType": "application/octet-stream", "blob": ""}),
				object{"type": "text", "text": "", "annotations": object{"lastModified": "2025-01-12T16:00:58.123+01:00"}},
			)
			result["structuredContent"] = data
			return result, nil
		}}),
	},
	{
		Name: "links-to-its-argument", Only: onContent, Revisions: sinceJune25,
		Summary: "links to whichever item it is asked for, without looking it up",
		Apply: withTool(testserver.Tool{
			Input: testserver.Schema(object{"item": object{"type": "string"}}, "item"),
			Run: func(c *call) (object, error) {
				return testserver.Content(link("shop://items/" + c.Arguments().Text("item"))), nil
			},
		}),
	},
}

func image(mediaType, data string) object {
	return object{"type": "image", "mimeType": mediaType, "data": data}
}

func embedded(resource object) object { return object{"type": "resource", "resource": resource} }

func link(uri string) object { return object{"type": "resource_link", "uri": uri, "name": "link"} }
