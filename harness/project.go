package harness

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
)

// Project is what a server's own project file expects of it.
type Project struct {
	Cases []Case
	// Revisions are those that the run is limited to. Empty means all.
	Revisions []mcp.Revision
	// Compare is nil without a snapshot. It lists what the server offers and compares that with the snapshot.
	Compare func(context.Context, *mcp.Client) (Changes, error)
	// SnapshotRevision is the revision in which the snapshot was taken.
	SnapshotRevision mcp.Revision
}

// Changes are the differences from a snapshot, one sentence each.
type Changes struct {
	Breaking, Unclassified, Harmless []string
}

// Case is one request, and what its answer must be. Exactly one of Tool, Resource and Prompt is set.
type Case struct {
	Name                   string
	Tool, Resource, Prompt string
	// Arguments is a JSON object, or nil.
	Arguments jsontext.Value
	// Revision is empty if any will do.
	Revision mcp.Revision
	// Role is empty unless other checks may call the tool for this behaviour.
	Role Role
	// Answer is the ElicitResult for each elicitation. Without one, the client does not offer elicitation.
	Answer jsontext.Value

	// Text is the whole text of the answer, and Contains holds parts of it.
	Text     *string
	Contains []string
	// Structured is a subset of the structured content, or nil.
	Structured jsontext.Value
	// Fails expects an error: a result with isError, or a JSON-RPC error. ErrorCode asks for the latter.
	Fails     bool
	ErrorCode *int
}
