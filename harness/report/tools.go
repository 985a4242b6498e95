package report

// ToolOutcome is what became of a tool in a run.
type ToolOutcome string

// The outcomes. Where a tool's calls differ, the earlier one in this list stands.
const (
	// ToolFailed means that a tool which the user named with arguments erred or timed out.
	ToolFailed ToolOutcome = "failed"
	// ToolSucceeded means that a call returned a result without isError.
	ToolSucceeded ToolOutcome = "succeeded"
	// ToolErred means that no call with made-up arguments succeeded.
	ToolErred ToolOutcome = "erred"
	// ToolLeftOut means that the tool was not called.
	ToolLeftOut ToolOutcome = "left-out"
)

// ToolUse says what a run did with one of the server's tools.
type ToolUse struct {
	Name    string      `json:"name"`
	Outcome ToolOutcome `json:"outcome"`
	// Reason is the tool's error, or why it was left out.
	Reason string `json:"reason,omitempty"`
}
