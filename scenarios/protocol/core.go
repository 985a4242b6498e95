package protocol

import "example.com/mcpconform/harness"

// coreTopics are the checks on messages, the handshake, tools and the transport itself.
func coreTopics(over harness.Transport) []func(*suite) {
	topics := []func(*suite){handshake, batches, messages, tools, toolCalls, metadata, results, state, eras, toolCompatibility, compatibility}
	if over == harness.HTTP {
		return append(topics, transport, headers, sessions, httpCompatibility)
	}
	return append(topics, stdio)
}
