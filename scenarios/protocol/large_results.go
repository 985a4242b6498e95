package protocol

import (
	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/shape"
)

// A run keeps results above largeResult until they add up to keptOfLargeResults.
const (
	largeResult        = 1 << 20
	keptOfLargeResults = wire.DefaultMaxBody
)

// droppedCall is what remains of a call whose result was not kept.
type droppedCall struct {
	tool                  mcp.Tool
	record                *wire.Entry
	succeeded, structured bool
	// faults are those of the result against the revision's schema.
	faults []string
}

// keeps reports whether there is room for a call's result. One that is let go has its shape judged first.
func (p *probe) keeps(c call) bool {
	size := max(len(c.reply.Raw), len(c.reply.Body))
	if size <= largeResult {
		return true
	}
	kept := memo(&probe{suite: p.suite}, "large results", func() *int { return new(int) })
	if *kept+size <= keptOfLargeResults {
		*kept += size
		return true
	}
	dropped := droppedCall{tool: c.tool, record: c.reply.Record, succeeded: c.succeeded(), structured: c.result.StructuredContent != nil}
	if served(c.reply) {
		dropped.faults = shape.Result(p.revision, "tools/call", c.reply.Result)
	}
	*p.droppedCalls() = append(*p.droppedCalls(), dropped)
	return false
}

func (p *probe) droppedCalls() *[]droppedCall {
	return memo(p, "dropped calls", func() *[]droppedCall { return new([]droppedCall) })
}
