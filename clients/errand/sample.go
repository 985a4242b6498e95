package errand

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

const codeUserRejected = -1

type samplingMessage struct {
	// Content is one block or a list of them.
	Content jsontext.Value `json:"content"`
}

type samplingBlock struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	ToolUseID string `json:"toolUseId"`
}

// sample answers with a fixed text, or with a use of the first tool if one is required.
func (h *host) sample(ctx context.Context, asked mcp.Message) (mcp.Object, *mcp.Error) {
	var params struct {
		Messages   []samplingMessage `json:"messages"`
		Tools      []mcp.Tool        `json:"tools"`
		ToolChoice *struct {
			Mode string `json:"mode"`
		} `json:"toolChoice"`
	}
	switch err := wire.Decode(asked.Params, &params); {
	case err != nil:
		return nil, invalidParams(err.Error())
	case (params.Tools != nil || params.ToolChoice != nil) && !h.offers("sampling.tools"):
		return nil, invalidParams("This client does not declare sampling.tools")
	case !toolUsesAnswered(params.Messages):
		return nil, invalidParams("Each tool use needs its result in the next message, which may hold nothing else")
	case h.decide(ctx) != accept:
		return nil, &mcp.Error{Code: codeUserRejected, Message: "The user rejected the request"}
	}
	result := mcp.Object{"role": "assistant", "model": "canned", "stopReason": "endTurn", "content": mcp.Object{"type": "text", "text": "Done."}}
	if params.ToolChoice != nil && params.ToolChoice.Mode == "required" && len(params.Tools) > 0 {
		result["stopReason"] = "toolUse"
		result["content"] = []mcp.Object{{"type": "tool_use", "id": "use-1", "name": params.Tools[0].Name, "input": mcp.Object{}}}
	}
	return result, nil
}

func toolUsesAnswered(messages []samplingMessage) bool {
	var open []string
	for _, message := range messages {
		var uses, results []string
		blocks := message.blocks()
		for _, block := range blocks {
			switch block.Type {
			case "tool_use":
				uses = append(uses, block.ID)
			case "tool_result":
				results = append(results, block.ToolUseID)
			}
		}
		slices.Sort(uses)
		slices.Sort(results)
		if !slices.Equal(open, results) || len(results) > 0 && len(results) < len(blocks) {
			return false
		}
		open = uses
	}
	return len(open) == 0
}

func (m samplingMessage) blocks() []samplingBlock {
	var blocks []samplingBlock
	if wire.Decode(m.Content, &blocks) != nil {
		blocks = make([]samplingBlock, 1)
		_ = wire.Decode(m.Content, &blocks[0]) // What is no block is neither a use nor a result.
	}
	return blocks
}
