package harness

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
)

// Project is what a server's own project file expects of it.
type Project struct {
	Cases []Case
	// Revisions are those that the run is limited to. Empty means all.
	Revisions []mcp.Revision
	// Compare lists what the server offers and compares that with the snapshot.
	Compare func(context.Context, *mcp.Client) (Changes, error)
	// SnapshotRevision is the revision in which the snapshot was taken. It is empty without a snapshot.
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
	// Answer is the ElicitResult for each elicitation, of which there must be one. Without it, they are declined.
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

// Within limits the project to what a run selects. Other rules would run skipped cases to watch their traffic.
func (p Project) Within(revisions []mcp.Revision, skipped []string) Project {
	if p.Revisions = revisions; len(skipped) > 0 && catalogue.Matches(skipped, "project.case") {
		p.Cases = nil
	}
	return p
}

// Preferred lists the revisions in which a request may be made that is made only once. The one that
// most clients use comes first.
func (p Project) Preferred() []mcp.Revision {
	return slices.DeleteFunc([]mcp.Revision{mcp.Rev20251125, mcp.Rev20260728, mcp.Rev20250618, mcp.Rev20250326}, func(revision mcp.Revision) bool {
		return len(p.Revisions) > 0 && !slices.Contains(p.Revisions, revision)
	})
}

// Open signs in and connects outside of any scenario, in the first preferred revision that the
// server speaks. Close ends the connection.
func (t *Target) Open(ctx context.Context) (*mcp.Client, error) {
	var first error
	for _, revision := range t.Project.Preferred() {
		client, err := t.Doors()[0].open(ctx, revision)
		if err == nil {
			return client, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}
