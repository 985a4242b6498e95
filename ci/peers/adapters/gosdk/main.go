// Command golang is the official Go SDK under the contract of `mcpconform client`. It does only
// what the SDK leaves to its caller.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/sync/errgroup"
)

func main() {
	if err := run(context.Background(), os.Getenv("MCPCONFORM_URL"), os.Getenv("MCPCONFORM_TOOL")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, server, tool string) error {
	transport, err := transportTo(ctx, server)
	if err != nil {
		return err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "go-sdk", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	found := false
	for listed, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		found = found || listed.Name == tool
	}
	if !found {
		return fmt.Errorf("the server lists no tool %s", tool)
	}
	return call(ctx, session, &mcp.CallToolParams{Name: tool})
}

func transportTo(ctx context.Context, server string) (mcp.Transport, error) {
	if !strings.HasPrefix(server, "http") {
		return &mcp.CommandTransport{Command: exec.CommandContext(ctx, server)}, nil
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		ClientIDMetadataDocumentConfig: &auth.ClientIDMetadataDocumentConfig{URL: "https://client.invalid/go.json"},
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Go SDK", RedirectURIs: []string{"http://127.0.0.1/callback"},
			GrantTypes: []string{"authorization_code", "refresh_token"}, TokenEndpointAuthMethod: "none",
		}},
		RequestRefreshToken:      true,
		AuthorizationCodeFetcher: authorize,
	}
	if id := os.Getenv("MCPCONFORM_CLIENT_ID"); id != "" {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: id}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	return &mcp.StreamableClientTransport{Endpoint: server, OAuthHandler: handler}, err
}

func authorize(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, args.URL, nil)
	if err != nil {
		return nil, err
	}
	answer, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	location, err := answer.Location()
	if err != nil {
		return nil, err
	}
	callback := location.Query()
	return &auth.AuthorizationResult{Code: callback.Get("code"), State: callback.Get("state"), Iss: callback.Get("iss")}, nil
}

func call(ctx context.Context, session *mcp.ClientSession, params *mcp.CallToolParams) error {
	result, err := session.CallTool(ctx, params)
	if errors.Is(err, mcp.ErrSessionMissing) {
		// A second try lets the SDK open a new session on next use, if that is its way.
		result, err = session.CallTool(ctx, params)
	}
	if err != nil {
		return err
	}
	content, err := json.Marshal(result.StructuredContent)
	if err != nil {
		return err
	}
	if result.IsError {
		return fmt.Errorf("%s: %s", params.Name, content)
	}
	var asked struct {
		Next []*mcp.CallToolParams `json:"next"`
	}
	if err := json.Unmarshal(content, &asked); err != nil {
		return err
	}
	var calls errgroup.Group
	for _, next := range asked.Next {
		calls.Go(func() error { return call(ctx, session, next) })
	}
	return calls.Wait()
}
