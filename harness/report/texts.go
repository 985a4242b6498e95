package report

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"example.com/mcpconform/clients/wire"
)

// Redact takes the secrets out of every text of the result, and then shortens
// its evidence: a pass keeps less than a finding.
func (r *Result) Redact(secrets *wire.Secrets) {
	rewrite(r.texts(), secrets.Redact)
	count, size := 20, 8<<10
	if r.Status == Pass || r.Status == Skip {
		count, size = shownExchanges, 1<<10
	}
	kept := lastSteps(r.Exchanges, count)
	r.Exchanges = nil
	for _, step := range kept {
		exchange := secrets.RedactExchange(step.Exchange)
		exchange.RequestBody, exchange.ResponseBody = shorten(exchange.RequestBody, size), shorten(exchange.ResponseBody, size)
		r.Exchanges = append(r.Exchanges, exchange)
	}
}

// Redact takes the secrets out of the texts that are no part of a result. Results are redacted where they are made.
func (r *Report) Redact(secrets *wire.Secrets) { rewrite(r.texts(), secrets.Redact) }

// texts lists the members that may repeat what a peer or the user said, the exchanges aside.
func (r *Result) texts() []*string {
	return []*string{&r.Reason, &r.Want, &r.Got, &r.Scenario, &r.Remedy, &r.Undeclared, &r.Outage, &r.Rerun}
}

func (r *Report) texts() []*string {
	texts := []*string{&r.Target, &r.Partial}
	for i := range r.Tools {
		texts = append(texts, &r.Tools[i].Name, &r.Tools[i].Reason)
	}
	return texts
}

func rewrite(texts []*string, change func(string) string) {
	for _, text := range texts {
		*text = change(*text)
	}
}

func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

// clip puts a text on one line of about limit bytes. Unlike wire.Excerpt it cuts inside words, so it is for redacted text only.
func clip(text string, limit int) string {
	return shorten(wire.Excerpt(text, len(text)), max(limit, 0))
}

// inert returns a copy of the report in which no text can drive a terminal or turn the direction of writing.
func (r *Report) inert() *Report {
	safe := *r
	safe.Tools, safe.Results = slices.Clone(r.Tools), slices.Clone(r.Results)
	rewrite(safe.texts(), Inert)
	for i := range safe.Results {
		result := &safe.Results[i]
		rewrite(result.texts(), Inert)
		result.Exchanges = slices.Clone(result.Exchanges)
		for j := range result.Exchanges {
			e := &result.Exchanges[j]
			rewrite([]*string{&e.Method, &e.URL, &e.RequestBody, &e.ResponseBody, &e.Error}, Inert)
			e.RequestHeader, e.ResponseHeader = inertHeader(e.RequestHeader), inertHeader(e.ResponseHeader)
		}
	}
	return &safe
}

func inertHeader(header http.Header) http.Header {
	safe := make(http.Header, len(header))
	for name, values := range header {
		for _, value := range values {
			safe[Inert(name)] = append(safe[Inert(name)], Inert(value))
		}
	}
	return safe
}

// Inert spells out each control character, as in \u202e. Tabs and line ends stay.
func Inert(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, active) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if active(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func active(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
