package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"example.com/mcpconform/ci/peers/adapters/internal/contract"
)

type session struct {
	*client.Client
	host *contract.Host
	// calls numbers the progress tokens.
	calls atomic.Int64
	// listening is set by the first subscription, which a second would replace.
	listening bool
}

func (s *session) List(ctx context.Context, name string) ([]string, error) {
	return signedIn(ctx, s.list, name)
}

func (s *session) list(ctx context.Context, name string) ([]string, error) {
	switch name {
	case "tools":
		result, err := s.ListTools(ctx, mcp.ListToolsRequest{})
		if err != nil {
			return nil, err
		}
		var names []string
		for _, tool := range result.Tools {
			names = append(names, tool.Name)
		}
		return names, nil
	case "prompts":
		return contract.Values(s.IterPrompts(ctx, mcp.ListPromptsRequest{}), func(p mcp.Prompt) string { return p.Name })
	case "resources":
		return contract.Values(s.IterResources(ctx, mcp.ListResourcesRequest{}), func(r mcp.Resource) string { return r.URI })
	case "templates":
		templates := s.IterResourceTemplates(ctx, mcp.ListResourceTemplatesRequest{})
		return contract.Values(templates, func(t mcp.ResourceTemplate) string { return t.URITemplate.Raw() })
	}
	return nil, contract.ErrUnsupported
}

func (s *session) Call(ctx context.Context, tool string, arguments contract.Object) ([]string, any, error) {
	request := mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments, Meta: &mcp.Meta{ProgressToken: s.calls.Add(1)}}}
	result, err := signedIn(ctx, s.CallTool, request)
	if err != nil {
		return nil, nil, err
	}
	if result.IsError {
		err = fmt.Errorf("%s: %s", tool, contract.Texts(result.Content))
	}
	return contract.Texts(result.Content), result.StructuredContent, err
}

func (s *session) Read(ctx context.Context, uri string) ([]string, error) {
	result, err := signedIn(ctx, s.ReadResource, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: uri}})
	if errors.Is(err, mcp.ErrResourceNotFound) || errors.Is(err, mcp.ErrInvalidParams) {
		err = errors.Join(contract.ErrNotFound, err)
	}
	if err != nil {
		return nil, err
	}
	return contract.Texts(result.Contents), nil
}

func (s *session) Get(ctx context.Context, prompt string, arguments map[string]string) ([]string, error) {
	result, err := signedIn(ctx, s.GetPrompt, mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: prompt, Arguments: arguments}})
	if err != nil {
		return nil, err
	}
	return contract.Texts(result.Messages), nil
}

func (s *session) Complete(ctx context.Context, prompt, argument, value string) ([]string, error) {
	result, err := signedIn(ctx, s.Client.Complete, mcp.CompleteRequest{Params: mcp.CompleteParams{
		Ref: mcp.PromptReference{Type: "ref/prompt", Name: prompt}, Argument: mcp.CompleteArgument{Name: argument, Value: value},
	}})
	if err != nil {
		return nil, err
	}
	return result.Completion.Values, nil
}

func (s *session) Listen(ctx context.Context, filter contract.Filter) error {
	if !s.modern() {
		for _, uri := range filter.ResourceSubscriptions {
			if err := s.Subscribe(ctx, mcp.SubscribeRequest{Params: mcp.SubscribeParams{URI: uri}}); err != nil { //nolint:staticcheck // The revisions before 2026-07-28 have no other way.
				return err
			}
		}
		return nil
	}
	if s.listening {
		return contract.ErrUnsupported
	}
	s.listening = true
	waiting, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if _, err := s.ListenAsync(context.WithoutCancel(ctx), mcp.SubscriptionFilter(filter), fail); err != nil {
		return err
	}
	return s.host.Acknowledged(waiting)
}

func (s *session) RootAdded(ctx context.Context, _ string) error {
	if s.modern() || !contract.Offers("roots") {
		return nil
	}
	return s.RootListChanges(ctx)
}

func (s *session) modern() bool { return mcp.IsModernProtocol(s.ProtocolVersion()) }
