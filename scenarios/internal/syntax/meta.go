package syntax

import "example.com/mcpconform/harness/shape"

// MetaKey wants a key of _meta.
func MetaKey(key string) Fault {
	problem, tolerated := shape.MetaKey(key)
	return Fault{problem, tolerated}
}

// Trace wants the W3C syntax of the key traceparent, tracestate or baggage.
func Trace(key, value string) Fault { return Fault{Problem: shape.Trace(key, value)} }
