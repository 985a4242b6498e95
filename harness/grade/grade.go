// Package grade judges a client by what it did on the wire. A Recorder keeps the conversation,
// and Grade applies the judge of each client.* requirement to it.
package grade

import (
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/clientcheck"
	"example.com/mcpconform/harness/internal/helper"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// HeaderStdio marks a request that stands for one line to a stdio server. Its value names the process.
const HeaderStdio = helper.HeaderStdio

type (
	// Recorder keeps the latest exchanges that pass through it. The zero value is ready to use.
	Recorder = clientcheck.Recorder
	// Conversation is what clients and a server said to each other.
	Conversation = clientcheck.Conversation
	// Exchange is one request of a client, and what it was answered. It holds secrets.
	Exchange = clientcheck.Exchange
	// Event is one event of a stream.
	Event = clientcheck.Event
	// Gist is an exchange in a few words.
	Gist = clientcheck.Gist
	// Progress says how far a client came.
	Progress = clientcheck.Progress
	// Verdict is what a conversation shows about one requirement in one revision. It is not redacted.
	Verdict = clientcheck.Verdict
)

// Grade returns the gravest finding for each requirement and revision, in the order of the
// catalogue. A requirement that the conversation does not put to the test has no verdict.
func Grade(conversation Conversation) []Verdict {
	if exchanges := conversation.Exchanges; len(exchanges) > 0 && exchanges[0].Number > 1 {
		conversation.Forgotten = true
	}
	return slices.DeleteFunc(clientcheck.Grade(conversation), func(v Verdict) bool { return v.Status == report.Skip })
}

// Requirements lists those that bind clients.
func Requirements() []catalogue.Requirement {
	var rules []catalogue.Requirement
	for _, check := range clientcheck.All() {
		rules = append(rules, check.Rule())
	}
	return rules
}

// Graver reports whether status a outranks b, where two findings on one requirement meet.
func Graver(a, b report.Status) bool { return clientcheck.Graver(a, b) }

// Broken is the result of breaking a requirement: a failure if it binds, else a warning.
func Broken(rule catalogue.Requirement, revision mcp.Revision, want, got string) report.Result {
	result := verdict.Broken(rule, verdict.Finding{Want: want, Got: got})
	result.Revision = string(revision)
	return result
}
