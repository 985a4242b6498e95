// Command sdkclient is a client of the official Go SDK for tests. It connects, lists the tools,
// makes the calls in its arguments, and prints what it got as JSON.
//
//	sdkclient [flags] SERVER [TOOL ARGUMENTS]...
//
// SERVER is an HTTP address, or a host and port that speak as a stdio server does.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

var (
	token     = flag.String("token", "", "a bearer token")
	person    = flag.String("person", "", "sign in with OAuth: post the authorization address to this `URL`, which answers with the callback's query")
	redirect  = flag.String("redirect", "http://127.0.0.1/callback", "the redirect address to register")
	connected = flag.String("connected", "", "post to this `URL` between listing and calling")
)

type outcome struct {
	Revision string
	Tools    []string
	Calls    []call
}

type call struct {
	// Error is that of the SDK, and IsError that of the tool.
	Error      string
	IsError    bool
	Text       string
	Structured any
}

func main() {
	flag.Parse()
	if flag.NArg()%2 != 1 {
		log.Fatal("usage: sdkclient [flags] SERVER [TOOL ARGUMENTS]...")
	}
	if err := run(context.Background(), flag.Arg(0), flag.Args()[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, server string, calls []string) error {
	transport, err := transportTo(ctx, server)
	if err != nil {
		return err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "sdkclient", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	got := outcome{Revision: session.InitializeResult().ProtocolVersion}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		got.Tools = append(got.Tools, tool.Name)
	}
	if *connected != "" {
		if _, err := post(ctx, *connected, ""); err != nil {
			return err
		}
	}
	for pair := range slices.Chunk(calls, 2) {
		got.Calls = append(got.Calls, callTool(ctx, session, pair[0], pair[1]))
	}
	return errors.Join(session.Close(), json.NewEncoder(os.Stdout).Encode(got))
}

func callTool(ctx context.Context, session *mcp.ClientSession, name, arguments string) call {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return call{Error: err.Error()}
	}
	got := call{IsError: result.IsError, Structured: result.StructuredContent}
	for _, block := range result.Content {
		if text, ok := block.(*mcp.TextContent); ok {
			got.Text += text.Text
		}
	}
	return got
}

func transportTo(ctx context.Context, server string) (mcp.Transport, error) {
	if !strings.HasPrefix(server, "http") {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", server)
		return &mcp.IOTransport{Reader: io.NopCloser(conn), Writer: conn}, err
	}
	if *person == "" {
		web := oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: *token}))
		return &mcp.StreamableClientTransport{Endpoint: server, HTTPClient: web}, nil
	}
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Go SDK", RedirectURIs: []string{*redirect}, GrantTypes: []string{"authorization_code", "refresh_token"},
		}},
		RequestRefreshToken:      true,
		AuthorizationCodeFetcher: authorize,
	})
	return &mcp.StreamableClientTransport{Endpoint: server, OAuthHandler: handler}, err
}

func authorize(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	answer, err := post(ctx, *person, args.URL)
	if err != nil {
		return nil, err
	}
	query, err := url.ParseQuery(answer)
	return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, err
}

func post(ctx context.Context, address, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if answer.StatusCode != http.StatusOK {
		return "", errors.New(string(text))
	}
	return string(text), err
}
