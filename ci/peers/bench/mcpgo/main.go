// Command mcpgo is the benchmark's server on mark3labs/mcp-go.
package main

import (
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"example.com/mcpconform/ci/peers/bench/peer"
)

func main() { peer.Main(serve) }

func serve(store *peer.Store) error {
	var listed struct {
		Tools []struct {
			Name, Title, Description  string
			InputSchema, OutputSchema json.RawMessage
			Annotations               mcp.ToolAnnotation
		}
	}
	if err := json.Unmarshal(store.Tools, &listed); err != nil {
		return err
	}
	s := server.NewMCPServer("mcpgo", "0", server.WithToolCapabilities(false), server.WithInputSchemaValidation())
	list := mcp.NewStructuredToolHandler(func(_ context.Context, call mcp.CallToolRequest, q peer.Query) (peer.Page, error) {
		return store.List(call.Params.Name, q)
	})
	for _, t := range listed.Tools {
		tool := mcp.NewToolWithRawSchema(t.Name, t.Description, t.InputSchema)
		tool.Title, tool.RawOutputSchema, tool.Annotations = t.Title, t.OutputSchema, t.Annotations
		s.AddTool(tool, list)
	}
	web := server.NewStreamableHTTPServer(s, server.WithStateful(true))
	return store.Serve(store.Guard(web), func() error { return server.ServeStdio(s) })
}
