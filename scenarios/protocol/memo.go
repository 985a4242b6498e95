package protocol

import "example.com/mcpconform/clients/mcp"

// memoKey names something that the scenarios of one revision find out once.
type memoKey struct {
	name     string
	revision mcp.Revision
}

// memo returns what find returned the first time in this revision. If find ends its scenario,
// nothing is kept.
func memo[T any](p *probe, name string, find func() T) T {
	key := memoKey{name, p.revision}
	value, known := p.memos[key].(T)
	if !known {
		value = find()
		p.memos[key] = value
	}
	return value
}
