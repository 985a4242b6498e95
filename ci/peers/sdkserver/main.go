// Command sdkserver is a server of the official Go SDK, with one tool that reads and one that
// writes. With -http it prints its address. Either way it ends with its input.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var (
	web       = flag.Bool("http", false, "serve HTTP on a free port of loopback, and not stdio")
	stateless = flag.Bool("stateless", false, "keep no sessions, and answer in plain JSON")
	delay     = flag.Duration("delay", 0, "be this slow to refuse a call")
	writes    = flag.String("writes", "", "a `folder` that gains a file for each call of the tool that writes")
)

type word struct {
	Text string `json:"text"`
}

func main() {
	flag.Parse()
	server := newServer()
	if !*web {
		_ = server.Run(context.Background(), &mcp.StdioTransport{}) // the checks send it bad lines on purpose
		return
	}
	options := &mcp.StreamableHTTPOptions{Stateless: *stateless, JSONResponse: *stateless}
	fmt.Println(httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)).URL)
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		log.Fatal(err)
	}
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "peer", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "echo", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *mcp.CallToolRequest, in word) (*mcp.CallToolResult, word, error) {
			return nil, in, nil
		})
	mcp.AddTool(server, &mcp.Tool{Name: "store"},
		func(_ context.Context, _ *mcp.CallToolRequest, in word) (*mcp.CallToolResult, word, error) {
			file, err := os.CreateTemp(*writes, "write")
			if err != nil {
				return nil, in, err
			}
			return nil, in, file.Close()
		})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if err != nil && method == "tools/call" {
				time.Sleep(*delay)
			}
			return result, err
		}
	})
	return server
}
