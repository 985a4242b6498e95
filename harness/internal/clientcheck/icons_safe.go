package clientcheck

import (
	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.icons.safe",
	Situations: []*Situation{plainHTTPIcon},
	Judge:      func(j *judge) { j.expectNoFetch(iconPath, "an icon at an http: address") },
	Flaws:      []Flaw{{Name: "loads-any-icon", Summary: "loads an icon over plain HTTP", Wrap: loadsAfterList(iconPath)}},
})

const iconPath = "/icons/tool.png"

var plainHTTPIcon = &Situation{
	Name: "http-icon", Summary: "lists the tool with an icon at an `http:` address on the server",
	After: streamedCall,
	Call:  func(c *testserver.Call) (testserver.Object, error) { return doneAfter(moment, c) },
	Script: linkedFromTools(iconPath, func(tool proxy.Body, address string) proxy.Body {
		return tool.With([]proxy.Object{{"src": address, "mimeType": "image/png"}}, "icons")
	}),
}
