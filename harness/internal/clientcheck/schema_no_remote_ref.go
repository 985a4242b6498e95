package clientcheck

import (
	"net/http"
	"strings"

	"example.com/mcpconform/harness/internal/proxy"
	"example.com/mcpconform/harness/internal/testserver"
)

var _ = define(Check{
	ID:         "client.schema.no-remote-ref",
	Situations: []*Situation{remoteRef},
	Judge:      func(j *judge) { j.expectNoFetch(schemaPath, "the address in a $ref") },
	Flaws:      []Flaw{{Name: "follows-ref", Summary: "loads the schema that a $ref names", Wrap: loadsAfterList(schemaPath)}},
})

const schemaPath = "/schemas/count.json"

var remoteRef = &Situation{
	Name: "remote-ref", Summary: "lists the tool with schemas whose `$ref` is an address on the server",
	After: outputFitsSchema, Call: returning(testserver.Object{"count": 3}),
	Script: linkedFromTools(schemaPath, func(tool proxy.Body, address string) proxy.Body {
		schema := testserver.Schema(testserver.Object{"count": testserver.Object{"$ref": address}})
		return tool.With(schema, "inputSchema").With(schema, "outputSchema")
	}),
}

// linkedFromTools puts the address of a path on this server into every tool.
func linkedFromTools(path string, link func(tool proxy.Body, address string) proxy.Body) proxy.Wrapper {
	return proxy.Messages(func(r *proxy.Request, message proxy.Body) []proxy.Body {
		tools := message.Items("result", "tools")
		for i, tool := range tools {
			tools[i] = link(tool, r.Base()+path)
		}
		if tools != nil {
			message = message.With(tools, "result", "tools")
		}
		return []proxy.Body{message}
	})
}

// loadsAfterList is a client that loads a path once a list has named it.
func loadsAfterList(path string) proxy.Wrapper {
	return proxy.Around(proxy.MCPPath, func(r *proxy.Request, next proxy.Server) *proxy.Response {
		answer := next(r.Copy())
		if strings.Contains(string(answer.Body), path) {
			next(r.Another(http.MethodGet, path, nil))
		}
		return answer
	})
}
