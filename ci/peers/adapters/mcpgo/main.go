// Command mcpgo is mark3labs/mcp-go under the contract of `mcpconform client`. It does only what
// the SDK leaves to its caller.
package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"example.com/mcpconform/ci/peers/adapters/internal/contract"
)

const (
	name       = "mcp-go"
	maxSignIns = 3
)

func main() { contract.Main(connect) }

// connect turns OAuth on only after a challenge. With it on, the SDK sends nothing without a token.
func connect(ctx context.Context, server string, host *contract.Host) (contract.Session, error) {
	if !strings.HasPrefix(server, "http") {
		return start(ctx, transport.NewStdio(server, nil), host)
	}
	web, err := transport.NewStreamableHTTP(server)
	if err != nil {
		return nil, err
	}
	session, err := start(ctx, web, host)
	if !client.IsAuthorizationRequiredError(err) {
		return session, err
	}
	web, err = transport.NewStreamableHTTP(server, transport.WithHTTPOAuth(client.OAuthConfig{
		ClientID: os.Getenv("MCPCONFORM_CLIENT_ID"), ClientSecret: os.Getenv("MCPCONFORM_CLIENT_SECRET"),
		RedirectURI: contract.RedirectURI, PKCEEnabled: true, ProtectedResourceMetadataURL: client.GetResourceMetadataURL(err),
	}))
	if err != nil {
		return nil, err
	}
	return start(ctx, web, host)
}

func start(ctx context.Context, over transport.Interface, host *contract.Host) (contract.Session, error) {
	s := &session{Client: client.NewClient(over, options(host)...), host: host}
	s.OnNotification(func(notification mcp.JSONRPCNotification) {
		uri, _ := notification.Params.AdditionalFields["uri"].(string)
		host.Notified(notification.Method, uri)
	})
	if err := s.Start(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	request := mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: name, Version: "1"}}}
	if _, err := signedIn(ctx, s.Initialize, request); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// signedIn sends a request, and again after each authorization that the SDK asks for.
func signedIn[Request, Result any](ctx context.Context, send func(context.Context, Request) (Result, error), request Request) (Result, error) {
	for signIns := 0; ; signIns++ {
		result, err := send(ctx, request)
		if !client.IsOAuthAuthorizationRequiredError(err) || signIns == maxSignIns {
			return result, err
		}
		if err := signIn(ctx, client.GetOAuthHandler(err)); err != nil {
			return result, err
		}
	}
}

// signIn takes the steps of the SDK's own example.
func signIn(ctx context.Context, handler *transport.OAuthHandler) error {
	verifier, verifierErr := client.GenerateCodeVerifier()
	state, stateErr := client.GenerateState()
	if err := errors.Join(verifierErr, stateErr); err != nil {
		return err
	}
	if handler.GetClientID() == "" {
		if err := handler.RegisterClient(ctx, name); err != nil {
			return err
		}
	}
	address, err := handler.GetAuthorizationURL(ctx, state, client.GenerateCodeChallenge(verifier))
	if err != nil {
		return err
	}
	callback, err := contract.Authorize(ctx, address)
	if err != nil {
		return err
	}
	return handler.ProcessAuthorizationCallback(ctx, callback, verifier)
}
