package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
)

// Knock is how far a credential got: the refusal of the handshake, or else the answer to
// tools/list. Both are tried because a server may leave the handshake public.
type Knock struct {
	*mcp.Reply
}

// Admitted reports whether the server went on to the request itself. One without tools knows no
// tools/list.
func (k Knock) Admitted() bool {
	return k.Result != nil || k.Error != nil && k.Error.Code == mcp.CodeMethodNotFound
}

// Challenge returns the Bearer challenge of the answer, which is empty if there is none.
func (k Knock) Challenge() oauth.Challenge {
	challenge, _ := oauth.ParseChallenge(k.Header)
	return challenge
}

// Credential adds something to each request of a knock.
type Credential func(*http.Request)

// Anonymous adds nothing.
func Anonymous(*http.Request) {}

// Bearer presents a token the usual way.
func Bearer(token string) Credential { return Authorization("Bearer " + token) }

// Authorization sets that header to any value.
func Authorization(value string) Credential {
	return func(request *http.Request) { request.Header.Set("Authorization", value) }
}

// Knock presents a credential at the MCP endpoint. An empty revision means the newest there is.
func (s *Session) Knock(ctx context.Context, revision mcp.Revision, credential Credential) (Knock, error) {
	client := *s.HTTP
	client.Transport = presenting{credential, s.HTTP.Transport}
	config := mcp.Config{URL: s.Endpoint, HTTP: &client, Revision: revision}
	connection, err := mcp.Connect(ctx, config)
	if refused, ok := errors.AsType[*mcp.RefusedError](err); ok {
		return Knock{refused.Reply}, nil
	}
	if err != nil {
		return Knock{}, err
	}
	if config.Revision = connection.Revision; !config.Revision.Modern() {
		s.initialized.CompareAndSwap(nil, &handshake{config, connection.Greeting})
	}
	reply, err := connection.Send(ctx, connection.Request("tools/list", nil))
	connection.Close(ctx)
	if err != nil {
		return Knock{}, fmt.Errorf("tools/list: %w", err)
	}
	// The evidence ends with this answer, and not with the end of the session.
	reply.Record.Cite(ctx)
	return Knock{reply}, nil
}

// handshake is an initialize that succeeded.
type handshake struct {
	config   mcp.Config
	greeting *mcp.Reply
}

// InitializeAgain repeats the first initialize that a knock got through, with the same credential.
// It returns the answer of that time, which is nil if there was none, and the error of now.
func (s *Session) InitializeAgain(ctx context.Context) (*mcp.Reply, error) {
	first := s.initialized.Load()
	if first == nil {
		return nil, nil
	}
	connection, err := mcp.Connect(ctx, first.config)
	if err == nil {
		connection.Close(ctx)
	}
	return first.greeting, err
}

type presenting struct {
	credential Credential
	next       http.RoundTripper
}

func (p presenting) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	p.credential(request)
	return p.next.RoundTrip(request)
}
