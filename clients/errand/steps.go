package errand

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// codeResourceNotFound is the code of a missing resource before 2026-07-28, and is still understood.
const codeResourceNotFound = -32002

// step is one element of MCPCONFORM_STEPS.
type step struct {
	Do            string         `json:"do"`
	Name          string         `json:"name"`
	URI           string         `json:"uri"`
	Arguments     jsontext.Value `json:"arguments"`
	Argument      jsontext.Value `json:"argument"`
	Notifications jsontext.Value `json:"notifications"`
	Action        string         `json:"action"`
	Count         int            `json:"count"`
	Milliseconds  int64          `json:"ms"`
}

func parseSteps(text string) (steps []step, err error) {
	if text == "" {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(text), &steps); err != nil {
		return nil, fmt.Errorf("read MCPCONFORM_STEPS: %w", err)
	}
	return steps, nil
}

// follow takes one step, and returns the values to report.
func (s *session) follow(ctx context.Context, index int, step step) ([]string, error) {
	duration := milliseconds(step.Milliseconds)
	limited, cancel := context.WithTimeout(ctx, cmp.Or(duration, wire.DefaultTimeout))
	defer cancel()
	switch step.Do {
	case "list":
		return s.list(ctx, step.Name)
	case "call", "cancel":
		result, err := s.callTool(limited, step.Name, step.Arguments)
		if err != nil {
			return nil, err
		}
		return texts(result.Content), nil
	case "read":
		return s.read(ctx, step.URI)
	case "get":
		return s.getPrompt(ctx, step.Name, step.Arguments)
	case "complete":
		return s.completions(ctx, step.Name, step.Argument)
	case "listen":
		return nil, s.listen(ctx, subscription{index, step.Notifications})
	case "wait":
		s.report.wait(ctx, step.Count, duration)
		return nil, nil
	case "answer":
		s.host.setAnswer(step.Action, duration)
		return nil, nil
	case "root":
		return nil, s.addRoot(ctx, step.URI)
	case "connect":
		client, err := s.connect(limited)
		if err == nil {
			client.Close(ctx)
		}
		return nil, err
	}
	return nil, errUnsupported
}

func (s *session) read(ctx context.Context, uri string) ([]string, error) {
	var result struct {
		Contents []mcp.Content `json:"contents"`
	}
	err := s.fetch(ctx, "resources/read", mcp.Object{"uri": uri}, &result)
	if hasCode(err, codeResourceNotFound) || hasCode(err, mcp.CodeInvalidParams) && s.current().Revision.Modern() {
		return nil, errors.Join(errNotFound, err)
	}
	return texts(result.Contents), err
}

func (s *session) getPrompt(ctx context.Context, name string, arguments jsontext.Value) ([]string, error) {
	params := mcp.Object{"name": name}
	if arguments != nil {
		params["arguments"] = arguments
	}
	var result struct {
		Messages []struct {
			Content mcp.Content `json:"content"`
		} `json:"messages"`
	}
	err := s.fetch(ctx, "prompts/get", params, &result)
	var blocks []mcp.Content
	for _, message := range result.Messages {
		blocks = append(blocks, message.Content)
	}
	return texts(blocks), err
}

func (s *session) completions(ctx context.Context, prompt string, argument jsontext.Value) ([]string, error) {
	var result struct {
		Completion struct {
			Values []string `json:"values"`
		} `json:"completion"`
	}
	params := mcp.Object{"ref": mcp.Object{"type": "ref/prompt", "name": prompt}, "argument": argument}
	err := s.fetch(ctx, "completion/complete", params, &result)
	return result.Completion.Values, err
}

func (s *session) addRoot(ctx context.Context, uri string) error {
	s.host.addRoot(uri)
	client := s.current()
	if client.Revision.Modern() || !s.host.offers("roots.listChanged") {
		return nil
	}
	_, err := client.Send(ctx, client.Notification("notifications/roots/list_changed", nil))
	return err
}

func texts(blocks []mcp.Content) []string {
	var values []string
	for _, block := range blocks {
		if block.Text != "" {
			values = append(values, block.Text)
		}
	}
	return values
}
