package errand

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

const maxRounds = 10

// envelope is what any result may have since 2026-07-28.
type envelope struct {
	Type          string                    `json:"resultType"`
	InputRequests map[string]jsontext.Value `json:"inputRequests"`
	RequestState  *string                   `json:"requestState"`
	TTL           float64                   `json:"ttlMs"`
}

// fetch stores the final result of a request in into. The server must have declared its feature.
func (s *session) fetch(ctx context.Context, method string, params mcp.Object, into any) error {
	feature, _, _ := strings.Cut(method, "/")
	if feature == "completion" {
		feature = "completions"
	}
	if s.current().Server.Capabilities[feature] == nil {
		return fmt.Errorf("the server does not declare %s", feature)
	}
	result, err := s.complete(ctx, method, params)
	if err != nil {
		return err
	}
	return wire.Decode(result, into)
}

// complete takes a result from the cache, or through as many rounds as the server wants.
func (s *session) complete(ctx context.Context, method string, params mcp.Object) (jsontext.Value, error) {
	client := s.current()
	if !client.Revision.Modern() {
		return s.send(ctx, method, params)
	}
	stored, store := s.cache.lookup(method, params)
	if stored != nil {
		return stored, nil
	}
	asked := params
	for round := range maxRounds {
		result, err := s.send(ctx, method, asked)
		if err != nil {
			return nil, err
		}
		var got envelope
		if err := wire.Decode(result, &got); err != nil {
			return nil, fmt.Errorf("%s: %w", method, err)
		}
		switch {
		case got.Type == "complete", got.Type == "":
			if round == 0 { // A later result depends on answers, which are no part of the key.
				store(result, milliseconds(int64(got.TTL)))
			}
			return result, nil
		case got.Type == "task" && method == "tools/call" && s.host.offers("tasks"):
			return s.await(ctx, result)
		case got.Type != mcp.InputRequired:
			return nil, fmt.Errorf("%s: the result has the unknown type %q", method, got.Type)
		}
		if asked, err = nextRound(ctx, client, params, got); err != nil {
			return nil, err
		}
	}
	return nil, errors.New(method + ": the server keeps asking for input")
}

// nextRound starts from the first request, so that nothing of an earlier round is repeated.
func nextRound(ctx context.Context, client *mcp.Client, first mcp.Object, got envelope) (mcp.Object, error) {
	params := mcp.Object{}
	maps.Copy(params, first)
	if got.RequestState != nil {
		params["requestState"] = *got.RequestState
	}
	responses, err := client.InputResponses(ctx, got.InputRequests)
	if len(responses) > 0 {
		params["inputResponses"] = responses
	}
	return params, err
}
