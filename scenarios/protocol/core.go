package protocol

import "example.com/mcpconform/harness"

// coreTopics are the checks on messages, the handshake, tools and the transport itself.
func coreTopics(over harness.Transport) []func(*suite) {
	// On stdio, the processes of quietStart start while the probes of messages wait for silence.
	topics := []func(*suite){handshake, compatibility, batches, quietStart, messages, tools, toolCalls, metadata, results, state, eras, toolCompatibility}
	if over == harness.HTTP {
		return append(topics, transport, headers, sessions, httpCompatibility)
	}
	return append(topics, stdio)
}
