package protocol

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

// The methods by which a server asks its client.
const (
	elicitMethod = "elicitation/create"
	sampleMethod = "sampling/createMessage"
	rootsMethod  = "roots/list"
)

// responder answers a request of the server, or an entry of inputRequests. It gives nothing for other methods.
type responder func(asked mcp.Message) (mcp.Object, *mcp.Error)

func (r responder) handler(_ context.Context, asked mcp.Message) (mcp.Object, *mcp.Error) {
	return r(asked)
}

// eliciting returns a responder with its own answer to elicitations. It has no roots, and a canned model.
func eliciting(answer responder) responder {
	return func(asked mcp.Message) (mcp.Object, *mcp.Error) {
		switch asked.Method {
		case elicitMethod:
			return answer(asked)
		case sampleMethod:
			return sampled(asked.Params), nil
		case rootsMethod:
			return mcp.Object{"roots": []mcp.Object{}}, nil
		}
		return nil, nil
	}
}

func choosing(action string) responder {
	return eliciting(func(mcp.Message) (mcp.Object, *mcp.Error) { return mcp.Object{"action": action}, nil })
}

var (
	declining  = choosing("decline")
	dismissing = choosing("cancel")
	// accepting fills in forms with made-up values. It opens no URL.
	accepting = eliciting(func(asked mcp.Message) (mcp.Object, *mcp.Error) {
		if isURLMode(asked.Params) {
			return mcp.Object{"action": "accept"}, nil
		}
		return mcp.Object{"action": "accept", "content": toolschema.Arguments(asked.Param("requestedSchema"))}, nil
	})
	unable = eliciting(func(mcp.Message) (mcp.Object, *mcp.Error) {
		return nil, &mcp.Error{Code: codeInternal, Message: "mcpconform cannot show this request"}
	})
)

func isURLMode(params jsontext.Value) bool { return shape.Text(params, "mode") == "url" }

// sampled uses an offered tool twice, to see both results come back, and otherwise answers with text.
func sampled(params jsontext.Value) mcp.Object {
	result := mcp.Object{
		"role": "assistant", "model": "mcpconform", "stopReason": "endTurn",
		"content": mcp.Object{"type": "text", "text": "mcpconform has no model."},
	}
	if shape.Text(params, "toolChoice", "mode") == "none" || usesTools(params) {
		return result
	}
	for _, tool := range shape.Items(shape.Member(params, "tools")) {
		use := func(id string) mcp.Object {
			input := toolschema.Arguments(shape.Member(tool, "inputSchema"))
			return mcp.Object{"type": "tool_use", "id": id, "name": shape.Text(tool, "name"), "input": input}
		}
		result["content"], result["stopReason"] = []mcp.Object{use("use-1"), use("use-2")}, "toolUse"
		break
	}
	return result
}
