package protocol

import (
	"fmt"
	"regexp"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// What a log gives away, as far as a pattern can tell. The text is JSON, so a line break reads \n.
var (
	keyInLog = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----[^"]*|\bAKIA[0-9A-Z]{16}\b|\bgh[pousr]_[A-Za-z0-9]{36}\b|` +
		`\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}`)
	traceInLog = regexp.MustCompile(`Traceback \(most recent call last\)|goroutine \d+ \[running\]|\\n(?: +|\\t)at [^"\\]+:\d+`)
)

func logSecrets(p *probe, log traffic) int {
	const (
		want = "logs without credentials or internals"
		// A shorter token could be in a log by chance.
		shortestToken = 12
	)
	token := p.door.Shared(p.ctx, p.revision).Token
	logs := p.logs(log)
	var doubt *mcp.Event
	what := ""
	for _, event := range logs {
		params := event.Params.Clone()
		_ = params.Canonicalize() // Undoes needless escapes.
		text := string(params)
		if len(token) >= shortestToken && strings.Contains(text, token) {
			p.brokenAt(event, want, "a log message that holds the run's own token")
		}
		for _, key := range keyInLog.FindAllString(text, -1) {
			wire.Hide(p.ctx, "key", key)
			doubt, what = event, "a key or a token"
		}
		if doubt == nil && traceInLog.MatchString(text) {
			doubt, what = event, "a stack trace"
		}
	}
	if doubt != nil {
		p.warnAt(doubt, want, fmt.Sprintf("a log message with what looks like %s", what))
	}
	return len(logs)
}
