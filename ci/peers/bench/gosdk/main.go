// Command gosdk is the benchmark's server on the official Go SDK.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/mcpconform/ci/peers/bench/peer"
)

// rawSchemas keeps the schemas as JSON, which the SDK lists faster than maps or its own type.
type rawSchemas struct {
	mcp.Tool
	Input  json.RawMessage `json:"inputSchema"`
	Output json.RawMessage `json:"outputSchema"`
}

func main() { peer.Main(serve) }

func serve(store *peer.Store) error {
	var listed struct{ Tools []rawSchemas }
	if err := json.Unmarshal(store.Tools, &listed); err != nil {
		return err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "gosdk", Version: "0"}, nil)
	for _, tool := range listed.Tools {
		if tool.InputSchema = tool.Input; tool.Output != nil {
			tool.OutputSchema = tool.Output
		}
		// With a result of type any, the SDK validates the input only, as obop does.
		mcp.AddTool(server, &tool.Tool, func(_ context.Context, call *mcp.CallToolRequest, q peer.Query) (*mcp.CallToolResult, any, error) {
			page, err := store.List(call.Params.Name, q)
			return nil, page, err
		})
	}
	guard := auth.RequireBearerToken(func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		owner, err := store.Owner(token)
		if err != nil {
			return nil, errors.Join(auth.ErrInvalidToken, err)
		}
		return &auth.TokenInfo{UserID: owner}, nil
	}, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})
	web := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{JSONResponse: true})
	return store.Serve(guard(web), func() error { return server.Run(context.Background(), &mcp.StdioTransport{}) })
}
