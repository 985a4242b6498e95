package harness

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/onsi/gomega/types"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
)

// Want makes a matcher whose failure shows want, and the value as it prints.
func Want[T any](want string, holds func(T) bool) types.GomegaMatcher {
	return matcher[T]{want: want, holds: holds}
}

type matcher[T any] struct {
	want  string
	holds func(T) bool
}

func (m matcher[T]) Match(actual any) (bool, error) {
	value, ok := actual.(T)
	if !ok {
		return false, fmt.Errorf("the matcher for %q takes %T, not %T", m.want, value, actual)
	}
	return m.holds(value), nil
}

// String is how Gomega shows the matcher within another, such as HaveEach.
func (m matcher[T]) String() string { return m.want }

func (m matcher[T]) FailureMessage(actual any) string { return wantGot(m.want, fmt.Sprint(actual)) }

func (m matcher[T]) NegatedFailureMessage(actual any) string {
	return wantGot("anything but "+m.want, fmt.Sprint(actual))
}

// HaveStatus matches a *wire.Response, *oauth.Response or *mcp.Reply with one of the HTTP statuses.
func HaveStatus(statuses ...int) types.GomegaMatcher {
	return Want("status "+alternatives(statuses), func(actual fmt.Stringer) bool {
		switch actual := actual.(type) {
		case *wire.Response:
			return slices.Contains(statuses, actual.Status)
		case *oauth.Response:
			return slices.Contains(statuses, actual.Status)
		case *mcp.Reply:
			return slices.Contains(statuses, actual.Status)
		}
		panic(fmt.Sprintf("HaveStatus cannot read a %T", actual))
	})
}

// HaveResult matches a *mcp.Reply that carries a result.
func HaveResult() types.GomegaMatcher {
	return Want("a result", func(reply *mcp.Reply) bool { return reply.Err() == nil })
}

// HaveError matches a *mcp.Reply that carries a JSON-RPC error with one of the codes.
func HaveError(codes ...int) types.GomegaMatcher {
	return Want("error "+alternatives(codes), func(reply *mcp.Reply) bool {
		return reply.Error != nil && slices.Contains(codes, reply.Error.Code)
	})
}

// BeToolSuccess matches a *mcp.ToolResult without isError.
func BeToolSuccess() types.GomegaMatcher {
	return Want("a tool result without isError", func(result *mcp.ToolResult) bool { return !result.IsError })
}

// BeToolError matches a *mcp.ToolResult with isError whose text holds part.
func BeToolError(part string) types.GomegaMatcher {
	return Want(fmt.Sprintf("isError mentioning %q", part), func(result *mcp.ToolResult) bool {
		return result.IsError && strings.Contains(result.Text(), part)
	})
}

func alternatives(numbers []int) string {
	words := make([]string, len(numbers))
	for i, number := range numbers {
		words[i] = strconv.Itoa(number)
	}
	return strings.Join(words, " or ")
}
