// Command tour takes the steps of ci/tour with the client of the official Go SDK, and prints
// a line for each result and each notification, as the SDK understood them.
//
//	tour REVISION STEPS URL|COMMAND...
//
//nolint:staticcheck // Logging, sampling and roots are deprecated, and still part of the protocol.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type step struct {
	Name, Method string
	Params       json.RawMessage
}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: tour REVISION STEPS URL|COMMAND...")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, revision, script string, server []string) error {
	var steps []step
	if err := json.Unmarshal([]byte(script), &steps); err != nil {
		return err
	}
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: server[0]}
	if !strings.HasPrefix(server[0], "http") {
		transport = &mcp.CommandTransport{Command: exec.CommandContext(ctx, server[0], server[1:]...)}
	}
	session, err := newClient().Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		return err
	}
	show("revision", session.InitializeResult().ProtocolVersion)
	for _, s := range steps {
		result, err := take(ctx, session, s)
		if err != nil {
			result = "error: " + err.Error()
		}
		show(s.Name, result)
	}
	// The driver closes stdin once it has seen all the notifications.
	_, _ = os.Stdin.Read(make([]byte, 1))
	return session.Close()
}

func show(name string, value any) {
	text, err := json.Marshal(value)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", name, text)
}

func heard[P mcp.Params](method string) func(context.Context, *mcp.ClientRequest[P]) {
	return func(_ context.Context, request *mcp.ClientRequest[P]) { show(method, request.Params) }
}

func newClient() *mcp.Client {
	client := mcp.NewClient(&mcp.Implementation{Name: "tour", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{
			RootsV2:     &mcp.RootCapabilities{},
			Sampling:    &mcp.SamplingCapabilities{Tools: &mcp.SamplingToolsCapabilities{}},
			Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}},
		},
		ElicitationHandler:            elicit,
		CreateMessageWithToolsHandler: sample,
		ElicitationCompleteHandler:    heard[*mcp.ElicitationCompleteParams]("notifications/elicitation/complete"),
		ToolListChangedHandler:        heard[*mcp.ToolListChangedParams]("notifications/tools/list_changed"),
		PromptListChangedHandler:      heard[*mcp.PromptListChangedParams]("notifications/prompts/list_changed"),
		ResourceListChangedHandler:    heard[*mcp.ResourceListChangedParams]("notifications/resources/list_changed"),
		ResourceUpdatedHandler:        heard[*mcp.ResourceUpdatedNotificationParams]("notifications/resources/updated"),
		LoggingMessageHandler:         heard[*mcp.LoggingMessageParams]("notifications/message"),
		ProgressNotificationHandler:   heard[*mcp.ProgressNotificationParams]("notifications/progress"),
	})
	client.AddRoots(&mcp.Root{URI: "file:///tour"})
	return client
}

func elicit(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	if request.Params.Mode == "url" {
		return &mcp.ElicitResult{Action: "accept"}, nil
	}
	return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
}

func sample(_ context.Context, request *mcp.CreateMessageWithToolsRequest) (*mcp.CreateMessageWithToolsResult, error) {
	var content mcp.Content = &mcp.TextContent{Text: fmt.Sprint("messages: ", len(request.Params.Messages))}
	if request.Params.Tools != nil && request.Params.ToolChoice == nil {
		content = &mcp.ToolUseContent{ID: "use-1", Name: request.Params.Tools[0].Name}
	}
	return &mcp.CreateMessageWithToolsResult{Role: "assistant", Model: "tour", Content: []mcp.Content{content}}, nil
}

func take(ctx context.Context, session *mcp.ClientSession, s step) (any, error) {
	switch s.Method {
	case "tools/list":
		return all(session.Tools(ctx, nil))
	case "resources/list":
		return all(session.Resources(ctx, nil))
	case "resources/templates/list":
		return all(session.ResourceTemplates(ctx, nil))
	case "prompts/list":
		return all(session.Prompts(ctx, nil))
	case "tools/call":
		return with(ctx, s, session.CallTool)
	case "cancel":
		ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		return with(ctx, s, session.CallTool)
	case "resources/read":
		return with(ctx, s, session.ReadResource)
	case "prompts/get":
		return with(ctx, s, session.GetPrompt)
	case "completion/complete":
		return with(ctx, s, session.Complete)
	case "resources/subscribe":
		return with(ctx, s, resultless(session.Subscribe))
	case "logging/setLevel":
		return with(ctx, s, resultless(session.SetLoggingLevel))
	case "ping":
		return with(ctx, s, resultless(session.Ping))
	}
	return nil, fmt.Errorf("the SDK has no %s", s.Method)
}

func with[P, R any](ctx context.Context, s step, send func(context.Context, *P) (R, error)) (any, error) {
	params := new(P)
	if err := json.Unmarshal(s.Params, params); err != nil {
		return nil, err
	}
	return send(ctx, params)
}

func resultless[P any](send func(context.Context, *P) error) func(context.Context, *P) (struct{}, error) {
	return func(ctx context.Context, params *P) (struct{}, error) { return struct{}{}, send(ctx, params) }
}

func all[T any](pages iter.Seq2[T, error]) (items []T, _ error) {
	for item, err := range pages {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}
