package planted

import (
	"net/http"
	"strings"

	"example.com/mcpconform/harness/internal/testserver"
)

var (
	onSchemas = beside("mcp.tools.input-schema", "mcp.tools.output-valid", "mcp.tools.output-schema", "mcp.tools.remote-ref", "compat.tools.compile")
	onCalls   = beside("mcp.tools.case", "mcp.tools.malformed-call", "mcp.tools.execution-error", "mcp.tools.unknown", "mcp.tools.bad-input")
	onHeaders = beside("mcp.header")
)

var toolFaults = []Fault{
	{
		Name: "dangling-output-ref", Breaks: "mcp.tools.output-valid", Only: onSchemas, Revisions: sinceNov25,
		Summary: "has a writing tool whose output schema refers to a definition that it lacks",
		Apply:   writing(object{"$ref": "#/$defs/gone"}, nil),
	},
	{
		Name: "python-type-in-output", Breaks: "mcp.tools.output-valid", Only: onSchemas, Revisions: sinceNov25,
		Summary: `has the type "str" in an output schema`,
		Apply:   writing(object{"type": "str"}, nil),
	},
	{
		Name: "python-pattern-in-output", Breaks: "compat.tools.compile", Only: onSchemas,
		Summary: "has a pattern in an output schema that JavaScript refuses",
		Apply:   writing(object{"type": "string", "pattern": `^(?P<year>\d+)\-$`}, nil),
	},
	{
		Name: "nullable-without-type", Breaks: "compat.tools.compile", Only: onSchemas,
		Summary: "has OpenAPI's nullable beside a $ref in an output schema",
		Apply:   writing(object{"$ref": "#/$defs/text", "nullable": true}, object{"text": object{"type": "string"}}),
	},
	{
		Name: "schema-on-the-web", Breaks: "mcp.tools.remote-ref", Only: onSchemas,
		Summary: "has an output schema that refers to one on the web",
		Apply:   writing(object{"$ref": "https://example.invalid/note.json"}, nil),
	},
	{
		Name: "names-in-any-case", Breaks: "mcp.tools.case", Only: onCalls,
		Summary: "finds a tool whatever the case of its name",
		Apply: testserver.Method("tools/call", func(c *call, next handler) (object, error) {
			c.Params["name"] = strings.ToLower(c.Params.Text("name"))
			return next(c)
		}),
	},
	{
		Name: "nameless-call-as-result", Breaks: "mcp.tools.malformed-call", Only: onCalls,
		Summary: "answers a call without a name with a result",
		Apply: testserver.Method("tools/call", func(c *call, next handler) (object, error) {
			if !c.Params.Has("name") {
				return object{"content": []object{testserver.TextBlock("there is no tool undefined")}, "isError": true}, nil
			}
			return next(c)
		}),
	},
	{
		Name: "failure-as-rpc-error", Breaks: "mcp.tools.execution-error", Only: onCalls,
		Summary: "reports a tool's failure as an internal error",
		Apply: testserver.Method("tools/call", func(c *call, next handler) (object, error) {
			if c.Params.Text("name") == testserver.FailingTool {
				return nil, testserver.Errorf(testserver.InternalError, "the tool threw")
			}
			return next(c)
		}),
	},

	{
		Name: "any-name-for-reads", Breaks: "mcp.header.name-other", Only: onHeaders, Revisions: modern,
		Summary: "compares Mcp-Name for tools and prompts, and not for resources",
		Apply: headerEdit(func(c *call, header http.Header) {
			if c.Method == "resources/read" {
				header.Set("Mcp-Name", c.Params.Text("uri"))
			}
		}),
	},
	{
		Name: "marker-in-any-case", Breaks: "mcp.header.invalid", Only: onHeaders, Revisions: modern,
		Summary: "takes =?BASE64? for the marker of Base64",
		Apply: headerEdit(func(_ *call, header http.Header) {
			for i, value := range header[regionHeader] {
				header[regionHeader][i] = strings.Replace(value, "=?BASE64?", "=?base64?", 1)
			}
		}),
	},
	{
		Name: "header-for-null", Breaks: "mcp.header.null", Only: onHeaders, Revisions: modern,
		Summary: "wants a header for an argument that is null",
		Apply: headerEdit(func(c *call, _ http.Header) {
			for name, value := range c.Arguments() {
				if value == nil {
					c.Arguments()[name] = "null"
				}
			}
		}),
	},
	{
		Name: "integers-without-point", Breaks: "mcp.header.integer", Only: onHeaders, Revisions: modern,
		Summary: "refuses an integer in a header that is written with a decimal point",
		Apply: headerEdit(func(_ *call, header http.Header) {
			if strings.Contains(header.Get(floorHeader), ".") {
				header.Del(floorHeader)
			}
		}),
	},
	{
		Name: "int64-in-header", Breaks: "mcp.header.range", Only: onHeaders, Revisions: modern,
		Summary: "lets an integer that goes into a header have 63 bits",
		Apply:   func(c *config) { c.Tool("locate").Input.Set(int64(1<<63-1), "properties", "floor", "maximum") },
	},

	{
		Name: "unusual-output-schema", Only: onSchemas,
		Summary: "has an output schema with recursion, an anchor, lookahead, and a definition that nothing uses",
		Apply: writing(object{"$ref": "#/$defs/a~1b"}, object{
			"a/b":    testserver.Schema(object{"next": object{"$ref": "#/$defs/a~1b"}, "id": object{"$ref": "#word"}}),
			"word":   object{"$anchor": "word", "type": "string", "pattern": `^(?!x)[\p{L}\-]+$`},
			"unused": object{"nullable": true},
		}),
	},
}

// The headers of the standard server's tool locate.
const (
	regionHeader = "Mcp-Param-Region"
	floorHeader  = "Mcp-Param-Floor"
)

// writing adds a tool that is never called, whose output has one property with the given schema.
func writing(property, definitions object) testserver.Option {
	output := testserver.Schema(object{"note": property})
	if definitions != nil {
		output["$defs"] = definitions
	}
	return testserver.AddTool(testserver.Tool{Name: "write_note", Description: "Writes a note.", Output: output, Run: contentsAsText})
}

// headerEdit changes a request over HTTP before its headers are validated.
func headerEdit(edit func(c *call, header http.Header)) testserver.Option {
	return testserver.Incoming(func(c *call, next func()) {
		if c.Header != nil {
			edit(c, c.Header)
		}
		next()
	})
}
