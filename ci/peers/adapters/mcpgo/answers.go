package main

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"example.com/mcpconform/ci/peers/adapters/internal/contract"
)

func options(host *contract.Host) []client.ClientOption {
	var options []client.ClientOption
	if contract.Offers("roots") {
		options = append(options, client.WithRootsHandler(answers{host}))
	}
	if contract.Offers("sampling") {
		options = append(options, client.WithSamplingHandler(answers{host}))
	}
	if contract.Offers("elicitation") {
		modes := &mcp.ElicitationCapability{}
		if contract.Offers("elicitation.form") {
			modes.Form = &struct{}{}
		}
		if contract.Offers("elicitation.url") {
			modes.URL = &struct{}{}
		}
		options = append(options, client.WithElicitationHandler(answers{host}), client.WithClientCapabilities(mcp.ClientCapabilities{Elicitation: modes}))
	}
	return options
}

// answers handles the server's requests.
type answers struct{ host *contract.Host }

func (a answers) ListRoots(context.Context, mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	result := &mcp.ListRootsResult{}
	for _, uri := range a.host.Roots() {
		result.Roots = append(result.Roots, mcp.Root{URI: uri})
	}
	return result, nil
}

func (a answers) CreateMessage(ctx context.Context, _ mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
	switch action, err := a.host.Decide(ctx); {
	case err != nil:
		return nil, err
	case action != contract.Accept:
		return nil, errors.New("the user rejected the request")
	}
	message := mcp.SamplingMessage{Role: mcp.RoleAssistant, Content: mcp.NewTextContent("Done.")}
	return &mcp.CreateMessageResult{SamplingMessage: message, Model: "canned"}, nil
}

func (a answers) Elicit(ctx context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	action, err := a.host.Decide(ctx)
	result := &mcp.ElicitationResult{}
	if result.Action = mcp.ElicitationResponseAction(action); action == contract.Accept && request.Params.Mode != "url" {
		result.Content, err = contract.Fill(request.Params.RequestedSchema)
	}
	return result, err
}
