package harness

import (
	"context"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/login"
	"example.com/mcpconform/harness/report"
)

// DefaultMaxTools bounds the calls of read-only tools that nobody named.
const DefaultMaxTools = 50

// Target is the server under test. It has a URL, a Command, or both.
type Target struct {
	URL     string
	Command *mcp.Command
	// HTTP carries every request to the server and its authorization server. It adds no Authorization.
	HTTP *http.Client
	// Token is a Bearer token that the user gave.
	Token string
	// SignIn is nil without a URL.
	SignIn *login.Session
	// Tools maps the tools that may be called, beside read-only ones, to their
	// arguments. Nil arguments are made up from the tool's schema.
	Tools map[string]jsontext.Value
	// MaxTools is how many read-only tools are called in one revision. Zero means DefaultMaxTools.
	MaxTools int
	// Roles holds the tools that the user named for a role. Only the checks that need the role call them.
	Roles map[Role]NamedTool
	// ChangedResource is the URI of a resource that the Changing tool alters.
	ChangedResource string
	// Project holds the user's own cases and snapshot.
	Project Project

	doors    []*Door
	toolsMu  sync.Mutex
	toolUses map[string]report.ToolUse
}

// Doors returns the transports that the target is reached by, HTTP first.
func (t *Target) Doors() []*Door {
	if t.doors == nil {
		if t.URL != "" {
			t.doors = append(t.doors, newDoor(t, HTTP))
		}
		if t.Command != nil {
			t.doors = append(t.doors, newDoor(t, Stdio))
		}
	}
	return t.doors
}

// Close ends the sessions and processes that scenarios shared.
func (t *Target) Close(ctx context.Context) {
	for _, door := range t.doors {
		door.close(ctx)
	}
}

// Connect opens a connection that lasts until the scenario ends.
func Connect(ctx context.Context, config mcp.Config) *mcp.Client {
	client := Dial(config)
	Try(client.Handshake(ctx))
	return client
}

// Dial is Connect without the handshake.
func Dial(config mcp.Config) *mcp.Client {
	client := Must(mcp.Dial(config))
	// Not the scenario's context: the closing DELETE is no part of its evidence.
	ginkgo.DeferCleanup(func() { client.Close(context.Background()) })
	return client
}
