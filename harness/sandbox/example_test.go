package sandbox_test

import (
	"context"
	"fmt"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/sandbox"
)

// The client under test knows only the URL. Yours goes in its place.
func Example() {
	ctx := context.Background()
	box := must(sandbox.Start(ctx, sandbox.Options{}))
	defer box.Close()
	try(box.SetQuirks("sse-answers"))

	signIn := &oauth.Transport{
		Endpoint: box.URL, HTTP: wire.NewClient(wire.Options{}),
		Identity: oauth.Identity{Name: "My client", RedirectURI: "http://127.0.0.1/callback"},
		// In place of a browser, the sandbox's person signs in and allows.
		Authorize: box.Authorize,
	}
	client := must(mcp.Connect(ctx, mcp.Config{URL: box.URL, HTTP: &http.Client{Transport: signIn}}))
	defer client.Close(ctx)

	try(box.ExpireTokens(ctx))
	result := must(client.CallTool(ctx, "lead__list", mcp.Object{}))
	fmt.Println("tool error:", result.IsError)
	fmt.Println("broken requirements:", box.Check())
	// Output:
	// tool error: false
	// broken requirements: <nil>
}

func try(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	try(err)
	return value
}
