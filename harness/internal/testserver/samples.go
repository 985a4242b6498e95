package testserver

import (
	"cmp"
	"encoding/base64"
	"fmt"
)

// URIs of the standard server's resources.
const (
	TextURI  = "test://notes/welcome"
	ImageURI = "test://images/pixel"
	// CallerURI differs by user.
	CallerURI = "test://caller"
	// ChangedURI is altered by ChangingTool.
	ChangedURI = "test://changes"
	// AppURI is the interface of the tool show_app.
	AppURI = "ui://testserver/app"
)

// One transparent pixel, and a sound without samples.
const (
	pixel   = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
	silence = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA="
)

const welcome = "Welcome to the test server."

func typed(name string) Object { return Object{"type": name} }

func sampleTools() []Tool {
	term := Object{"type": "number", "minimum": -1e9, "maximum": 1e9}
	icons := []Object{{"src": "data:image/png;base64," + pixel, "mimeType": "image/png", "sizes": []string{"1x1"}}}
	return []Tool{
		{
			Name: "echo", Description: "Returns its text.", ReadOnly: true,
			Input: Schema(Object{"text": typed("string")}, "text"), Extra: Object{"title": "Echo", "icons": icons},
			Run: func(c *Call) (Object, error) { return Textf("%s", c.Arguments().Text("text")), nil },
		},
		{
			Name: "add", Description: "Adds two numbers.", ReadOnly: true,
			Input:  Schema(Object{"a": term, "b": term}, "a", "b"),
			Output: Schema(Object{"sum": typed("number")}, "sum"),
			Run: func(c *Call) (Object, error) {
				return Structured(Object{"sum": c.Arguments().Number("a") + c.Arguments().Number("b")}), nil
			},
		},
		{
			Name: "media", Description: "Returns a block of every content type.", ReadOnly: true,
			Run: func(c *Call) (Object, error) { return Content(everyBlock(c)...), nil },
		},
		{Name: "report", Description: "Logs at every level, and reports progress.", ReadOnly: true, Run: report},
		{
			Name: "locate", Description: "Takes arguments that are repeated in headers.", ReadOnly: true,
			Input: Schema(Object{
				"region": Object{"type": "string", "x-mcp-header": "Region"},
				"floor":  Object{"type": "integer", "minimum": 0, "maximum": 1000, "x-mcp-header": "Floor"},
				"indoor": Object{"type": "boolean", "x-mcp-header": "Indoor"},
			}, "region", "floor"),
			Run: func(c *Call) (Object, error) { return Textf("%s", Encode(c.Arguments())), nil },
		},
		{
			Name: "show_app", Description: "Has an MCP Apps interface.", ReadOnly: true,
			Extra: Object{"_meta": Object{"ui": Object{"resourceUri": AppURI, "visibility": []string{"model", "app"}}}},
			Run:   func(*Call) (Object, error) { return Textf(welcome), nil },
		},
	}
}

func report(c *Call) (Object, error) {
	for _, level := range logLevels {
		c.Log(level, "a message at the level "+level)
	}
	for step := range 3 {
		c.Progress(float64(step+1), 3)
	}
	return Textf("reported"), nil
}

func everyBlock(c *Call) []Object {
	annotations := Object{"audience": []string{"user"}, "priority": 0.5, "lastModified": "2025-01-12T15:00:58Z"}
	blocks := []Object{
		{"type": "text", "text": welcome, "annotations": annotations},
		{"type": "image", "data": pixel, "mimeType": "image/png"},
		{"type": "audio", "data": silence, "mimeType": "audio/wav"},
	}
	if !c.offers("resources") {
		return blocks
	}
	blocks = append(blocks, Object{"type": "resource", "resource": Object{"uri": TextURI, "mimeType": "text/plain", "text": welcome}})
	if c.Revision >= Rev20250618 {
		blocks = append(blocks, Object{"type": "resource_link", "uri": TextURI, "name": "welcome", "mimeType": "text/plain"})
	}
	return blocks
}

func sampleResources() []Resource {
	image, _ := base64.StdEncoding.DecodeString(pixel)
	return []Resource{
		{
			URI: TextURI, Name: "welcome", MIME: "text/plain", Text: welcome,
			Extra: Object{"size": len(welcome), "annotations": Object{"lastModified": "2025-01-12T15:00:58Z"}},
		},
		{URI: ImageURI, Name: "pixel", MIME: "image/png", Blob: image},
		{URI: ChangedURI, Name: "changes", MIME: "text/plain", Text: "0"},
		{URI: CallerURI, Name: "caller", MIME: "text/plain", Read: func(c *Call) (Object, error) {
			return Resource{URI: CallerURI, MIME: "text/plain", Text: cmp.Or(c.User, "nobody")}.Contents(), nil
		}},
		{
			URI: AppURI, Name: "app", MIME: "text/html;profile=mcp-app",
			Text: `<!DOCTYPE html><html><head><title>App</title><script src="https://cdn.example.com/app.js"></script></head><body></body></html>`,
			Extra: Object{"_meta": Object{"ui": Object{
				"csp": Object{"resourceDomains": []string{"https://cdn.example.com"}}, "prefersBorder": true,
			}}},
		},
	}
}

func sampleTemplates() []Template {
	return []Template{{
		URITemplate: "test://colours/{name}", Name: "colour", MIME: "text/plain",
		Texts: map[string]string{"red": "#f00", "green": "#0f0", "grey": "#888"},
	}}
}

func samplePrompts() []Prompt {
	numbers := make([]string, maxCompletions+20)
	for i := range numbers {
		numbers[i] = fmt.Sprint(i)
	}
	return []Prompt{
		{
			Name: "welcome", Description: "Takes no arguments.",
			Get: func(*Call) (Object, error) { return Messages(TextBlock(welcome)), nil },
		},
		{
			Name: "translate", Description: "Takes a required and an optional argument.",
			Arguments: []Argument{
				{Name: "language", Required: true, Values: []string{"French", "Frisian", "German"}},
				{Name: "lines", Values: numbers},
			},
			Get: func(c *Call) (Object, error) {
				return Messages(TextBlock("Translate this into " + c.Arguments().Text("language") + ".")), nil
			},
		},
		{
			Name: "media", Description: "Has a block of every content type.",
			Get: func(c *Call) (Object, error) { return Messages(everyBlock(c)...), nil },
		},
		{
			Name: "farewell", Description: "Stands on the second page.",
			Get: func(*Call) (Object, error) { return Messages(TextBlock("Goodbye.")), nil },
		},
	}
}
