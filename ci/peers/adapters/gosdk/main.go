// Command gosdk is the official Go SDK under the contract of `mcpconform client`. It does only
// what the SDK leaves to its caller.
package main

import (
	"context"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"example.com/mcpconform/ci/peers/adapters/internal/contract"
)

const codeUserRejected = -1

func main() { contract.Main(connect) }

func connect(ctx context.Context, server string, host *contract.Host) (contract.Session, error) {
	transport, err := transportTo(ctx, server)
	if err != nil {
		return nil, err
	}
	s := &session{host: host, client: mcp.NewClient(&mcp.Implementation{Name: "go-sdk", Version: "1"}, options(host))}
	for _, uri := range host.Roots() {
		s.addRoot(uri)
	}
	s.client.AddSendingMiddleware(s.countSubscriptions)
	s.client.AddReceivingMiddleware(s.noteAcknowledgments)
	s.ClientSession, err = s.client.Connect(ctx, transport, nil)
	return s, err
}

func transportTo(ctx context.Context, server string) (mcp.Transport, error) {
	if !strings.HasPrefix(server, "http") {
		return &mcp.CommandTransport{Command: exec.CommandContext(context.WithoutCancel(ctx), server)}, nil
	}
	handler, err := signIn()
	return &mcp.StreamableClientTransport{Endpoint: server, OAuthHandler: handler}, err
}

func signIn() (auth.OAuthHandler, error) {
	var given *oauthex.ClientCredentials
	if id := os.Getenv("MCPCONFORM_CLIENT_ID"); id != "" {
		given = &oauthex.ClientCredentials{ClientID: id}
		if secret := os.Getenv("MCPCONFORM_CLIENT_SECRET"); secret != "" {
			given.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
		}
	}
	if os.Getenv("MCPCONFORM_GRANT") == "client_credentials" {
		return extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{Credentials: given})
	}
	return auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		PreregisteredClient:            given,
		ClientIDMetadataDocumentConfig: &auth.ClientIDMetadataDocumentConfig{URL: "https://client.invalid/go.json"},
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Go SDK", RedirectURIs: []string{contract.RedirectURI},
			GrantTypes: []string{"authorization_code", "refresh_token"}, TokenEndpointAuthMethod: "none",
		}},
		RequestRefreshToken: true,
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			callback, err := contract.Authorize(ctx, args.URL)
			return &auth.AuthorizationResult{Code: callback.Get("code"), State: callback.Get("state"), Iss: callback.Get("iss")}, err
		},
	})
}

//nolint:staticcheck // Roots and sampling are deprecated, but still graded.
func options(host *contract.Host) *mcp.ClientOptions {
	o := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	if contract.Offers("roots") {
		o.Capabilities.RootsV2 = &mcp.RootCapabilities{ListChanged: contract.Offers("roots.listChanged")}
	}
	if contract.Offers("sampling") {
		o.CreateMessageHandler = func(ctx context.Context, _ *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			switch action, err := host.Decide(ctx); {
			case err != nil:
				return nil, err
			case action != contract.Accept:
				return nil, &jsonrpc.Error{Code: codeUserRejected, Message: "The user rejected the request"}
			}
			return &mcp.CreateMessageResult{Role: "assistant", Model: "canned", Content: &mcp.TextContent{Text: "Done."}}, nil
		}
	}
	if contract.Offers("elicitation") {
		offerElicitation(o, host)
	}
	handleChanges(o, host)
	return o
}

func offerElicitation(o *mcp.ClientOptions, host *contract.Host) {
	o.Capabilities.Elicitation = &mcp.ElicitationCapabilities{}
	if contract.Offers("elicitation.form") {
		o.Capabilities.Elicitation.Form = &mcp.FormElicitationCapabilities{}
	}
	if contract.Offers("elicitation.url") {
		o.Capabilities.Elicitation.URL = &mcp.URLElicitationCapabilities{}
	}
	o.ElicitationHandler = func(ctx context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		action, err := host.Decide(ctx)
		if action != contract.Accept || request.Params.Mode == "url" {
			return &mcp.ElicitResult{Action: action}, err
		}
		content, err := contract.Fill(request.Params.RequestedSchema)
		return &mcp.ElicitResult{Action: action, Content: content}, err
	}
}

// handleChanges sets only the handlers that a step wants: the SDK subscribes for each as it connects.
func handleChanges(o *mcp.ClientOptions, host *contract.Host) {
	changed := func(list string) { host.Notified("notifications/"+list+"/list_changed", "") }
	for _, filter := range host.Filters() {
		if filter.ToolsListChanged {
			o.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) { changed("tools") }
		}
		if filter.PromptsListChanged {
			o.PromptListChangedHandler = func(context.Context, *mcp.PromptListChangedRequest) { changed("prompts") }
		}
		if filter.ResourcesListChanged {
			o.ResourceListChangedHandler = func(context.Context, *mcp.ResourceListChangedRequest) { changed("resources") }
		}
	}
	o.ResourceUpdatedHandler = func(_ context.Context, request *mcp.ResourceUpdatedNotificationRequest) {
		host.Notified("notifications/resources/updated", request.Params.URI)
	}
}
