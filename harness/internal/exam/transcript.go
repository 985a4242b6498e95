package exam

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/transcript"
)

var layout = transcript.Layout{Bytes: 64 << 10, Hidden: []string{"Date"}}

// Line sums a run up, without secrets.
func (r *Run) Line(secrets *wire.Secrets) string {
	// What the client printed follows the semicolon.
	outcome, _, _ := strings.Cut(r.Outcome, ";")
	outcome = wire.Excerpt(secrets.Redact(outcome), 100)
	return fmt.Sprintf("  %-24s %-16s %5.1fs  %s", r.Situation.Name, r.where(), r.Took.Seconds(), outcome)
}

func (r *Run) where() string {
	if r.Stdio {
		return string(r.Revision) + " stdio"
	}
	return string(r.Revision)
}

// Transcript shows every exchange of a run and all that the client printed, without secrets.
func (r *Run) Transcript(secrets *wire.Secrets) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n== %s, %s: the server %s\n", r.Situation.Name, r.where(), r.Situation.Summary)
	for i, exchange := range r.Shown() {
		exchange = secrets.RedactExchange(exchange)
		request, response := exchange.RequestBody, exchange.ResponseBody
		if exchange.Method != wire.Stdio {
			request, response = layout.Request(exchange), layout.Response(exchange)
		}
		offset := r.Exchanges[i].Started.Sub(r.Exchanges[0].Started).Round(time.Millisecond)
		fmt.Fprintf(&text, "\n-- %d, after %s\n%s%s", i+1, offset, marked("> ", request), marked("< ", response))
	}
	if r.Output != "" {
		fmt.Fprintf(&text, "\n-- The client printed\n%s", marked("| ", secrets.Redact(r.Output)))
	}
	fmt.Fprintf(&text, "\nThe client %s.\n", wire.Excerpt(secrets.Redact(r.Outcome), 300))
	return text.String()
}

// marked begins each line with a mark, and takes out what a terminal would act on.
func marked(mark, text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		printable := strings.Map(func(r rune) rune {
			if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
				return -1
			}
			return r
		}, line)
		lines.WriteString(mark + printable + "\n")
	}
	return lines.String()
}
