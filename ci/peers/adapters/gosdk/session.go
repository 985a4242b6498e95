package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/mcpconform/ci/peers/adapters/internal/contract"
)

// codeResourceNotFound is that of a missing resource before 2026-07-28.
const codeResourceNotFound = -32002

type session struct {
	*mcp.ClientSession
	client *mcp.Client
	host   *contract.Host
	// calls numbers the progress tokens. unacknowledged counts the subscriptions that Listen has yet to wait for.
	calls, unacknowledged atomic.Int64
}

func (s *session) List(ctx context.Context, name string) ([]string, error) {
	switch name {
	case "tools":
		return contract.Values(s.Tools(ctx, nil), func(t *mcp.Tool) string { return t.Name })
	case "prompts":
		return contract.Values(s.Prompts(ctx, nil), func(p *mcp.Prompt) string { return p.Name })
	case "resources":
		return contract.Values(s.Resources(ctx, nil), func(r *mcp.Resource) string { return r.URI })
	case "templates":
		return contract.Values(s.ResourceTemplates(ctx, nil), func(t *mcp.ResourceTemplate) string { return t.URITemplate })
	}
	return nil, contract.ErrUnsupported
}

func (s *session) Call(ctx context.Context, tool string, arguments contract.Object) ([]string, any, error) {
	params := &mcp.CallToolParams{Name: tool, Arguments: arguments}
	params.SetProgressToken(s.calls.Add(1))
	result, err := s.CallTool(ctx, params)
	if err != nil {
		return nil, nil, err
	}
	if result.NeedsInput() {
		return nil, nil, errors.New("the SDK has left a request for input unanswered")
	}
	if result.IsError {
		err = fmt.Errorf("%s: %s", tool, contract.Texts(result.Content))
	}
	return contract.Texts(result.Content), result.StructuredContent, err
}

func (s *session) Read(ctx context.Context, uri string) ([]string, error) {
	result, err := s.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && (refusal.Code == codeResourceNotFound || refusal.Code == jsonrpc.CodeInvalidParams) {
		err = errors.Join(contract.ErrNotFound, err)
	}
	if err != nil {
		return nil, err
	}
	return contract.Texts(result.Contents), nil
}

func (s *session) Get(ctx context.Context, prompt string, arguments map[string]string) ([]string, error) {
	result, err := s.GetPrompt(ctx, &mcp.GetPromptParams{Name: prompt, Arguments: arguments})
	if err != nil {
		return nil, err
	}
	return contract.Texts(result.Messages), nil
}

func (s *session) Complete(ctx context.Context, prompt, argument, value string) ([]string, error) {
	result, err := s.ClientSession.Complete(ctx, &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/prompt", Name: prompt},
		Argument: mcp.CompleteParamsArgument{Name: argument, Value: value},
	})
	if err != nil {
		return nil, err
	}
	return result.Completion.Values, nil
}

// Listen subscribes to the resources only. The SDK has subscribed to the lists by itself.
func (s *session) Listen(ctx context.Context, filter contract.Filter) error {
	for _, uri := range filter.ResourceSubscriptions {
		if err := s.Subscribe(ctx, &mcp.SubscribeParams{URI: uri}); err != nil {
			return err
		}
	}
	for range s.unacknowledged.Swap(0) {
		if err := s.host.Acknowledged(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) countSubscriptions(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "subscriptions/listen" {
			s.unacknowledged.Add(1)
		}
		return next(ctx, method, request)
	}
}

func (s *session) noteAcknowledgments(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "notifications/subscriptions/acknowledged" {
			s.host.Notified(method, "")
		}
		return next(ctx, method, request)
	}
}

func (s *session) RootAdded(_ context.Context, uri string) error {
	s.addRoot(uri)
	return nil
}

// addRoot keeps to the capability, since the SDK lists its roots whether or not it has declared them.
func (s *session) addRoot(uri string) {
	if contract.Offers("roots") {
		s.client.AddRoots(&mcp.Root{URI: uri}) //nolint:staticcheck // Roots are deprecated, but still graded.
	}
}
