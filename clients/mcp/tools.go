package mcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// maxRounds bounds how often a server can make this client repeat a call.
const maxRounds = 5

// Tool is one entry of tools/list.
type Tool struct {
	Name         string         `json:"name"`
	Description  string         `json:"description"`
	InputSchema  jsontext.Value `json:"inputSchema"`
	OutputSchema jsontext.Value `json:"outputSchema"`
	Annotations  Annotations    `json:"annotations"`
}

// Annotations are a tool's hints. An absent DestructiveHint means true, unless the tool is read-only.
type Annotations struct {
	ReadOnlyHint    bool  `json:"readOnlyHint"`
	DestructiveHint *bool `json:"destructiveHint"`
}

// ToolPages returns the reply for each page of tools/list, up to the first that is not a result.
func (c *Client) ToolPages(ctx context.Context) ([]*Reply, error) {
	pages, err := c.Pages(ctx, "tools/list")
	if err != nil {
		return nil, err
	}
	return pages, nil
}

// ListTools returns the tools of all pages. Over HTTP in 2026-07-28 it leaves
// out those with invalid x-mcp-header annotations, as clients must.
func (c *Client) ListTools(ctx context.Context) ([]Tool, error) {
	pages, err := c.ToolPages(ctx)
	if err != nil {
		return nil, err
	}
	var tools []Tool
	headers := map[string][]ParamHeader{}
	for _, reply := range pages {
		var page struct {
			Tools []Tool `json:"tools"`
		}
		if err := reply.Decode(&page); err != nil {
			return nil, fmt.Errorf("tools/list: %w", err)
		}
		for _, tool := range page.Tools {
			if c.Revision.Modern() && c.Process == nil {
				if headers[tool.Name], err = tool.ParamHeaders(); err != nil {
					continue
				}
			}
			tools = append(tools, tool)
		}
	}
	c.shared().headerParams.Store(&headers)
	return tools, nil
}

// ToolResult is the result of tools/call.
type ToolResult struct {
	Content           []Content      `json:"content"`
	StructuredContent jsontext.Value `json:"structuredContent"`
	IsError           bool           `json:"isError"`
	// ResultType, InputRequests and RequestState exist since 2026-07-28.
	ResultType    string                    `json:"resultType"`
	InputRequests map[string]jsontext.Value `json:"inputRequests"`
	RequestState  *string                   `json:"requestState"`
}

// InputRequired is the ResultType of a call that must be sent again.
const InputRequired = "input_required"

// Content is one block of a result. Text is empty unless Type is "text".
type Content struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// Text joins the text blocks.
func (r *ToolResult) Text() string {
	var text strings.Builder
	for _, block := range r.Content {
		text.WriteString(block.Text)
	}
	return text.String()
}

// Decode stores structuredContent in v.
func (r *ToolResult) Decode(v any) error {
	if err := json.Unmarshal(r.StructuredContent, v); err != nil {
		return fmt.Errorf("read structuredContent of %s: %w", r, err)
	}
	return nil
}

// String describes the result in one line.
func (r *ToolResult) String() string {
	if r.IsError {
		return "isError " + wire.Excerpt(r.Text(), 300)
	}
	return "success " + wire.Excerpt(r.Text(), 300)
}

// ToolRequest builds a tools/call. The arguments are anything that encodes as
// a JSON object; nil means none. Mcp-Param headers follow the last ListTools.
func (c *Client) ToolRequest(name string, arguments any) *Request {
	if arguments == nil {
		arguments = Object{}
	}
	request := c.Request("tools/call", Object{"name": name, "arguments": arguments})
	if known := c.shared().headerParams.Load(); known != nil {
		request.MirrorParams((*known)[name])
	}
	return request
}

// CallTool calls a tool. A tool's own failure is a result with IsError; a JSON-RPC error is returned as *Error.
func (c *Client) CallTool(ctx context.Context, name string, arguments any) (*ToolResult, error) {
	var state *string
	var responses Object
	for range maxRounds {
		reply, err := c.call(ctx, func() *Request {
			request := c.ToolRequest(name, arguments)
			if state != nil {
				request.Params["requestState"] = *state
			}
			if len(responses) > 0 {
				request.Params["inputResponses"] = responses
			}
			return request
		})
		result := &ToolResult{}
		if err == nil {
			err = reply.Decode(result)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("call %s: %w", name, err)
		case result.ResultType != InputRequired:
			return result, nil
		}
		if responses, err = c.InputResponses(ctx, result.InputRequests); err != nil {
			return nil, fmt.Errorf("call %s: %w", name, err)
		}
		state = result.RequestState
	}
	return nil, fmt.Errorf("call %s: not complete after %d rounds", name, maxRounds)
}
