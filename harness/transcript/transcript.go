// Package transcript lays HTTP exchanges out for reading.
package transcript

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
)

// deepest bounds the JSON that gets indented, which would otherwise grow with the square of its size.
const deepest = 32

// Layout says how much is shown. Redact an exchange first, so that cutting cannot expose half a secret.
type Layout struct {
	// Bytes is the most that is shown of a body.
	Bytes int
	// Hidden names the headers to leave out.
	Hidden []string
}

// Request shows what was sent, with each parameter decoded on a line of its own.
func (l Layout) Request(e wire.Exchange) string {
	address, query, _ := strings.Cut(e.URL, "?")
	return l.message(e.Method+" "+address+parameters(query, "\n  "), e.RequestHeader, e.RequestBody)
}

// Response shows what came back.
func (l Layout) Response(e wire.Exchange) string {
	return l.message(fmt.Sprint(e.Status, " ", http.StatusText(e.Status), e.Error), e.ResponseHeader, e.ResponseBody)
}

func (l Layout) message(firstLine string, header http.Header, body string) string {
	lines := []string{firstLine}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if !slices.Contains(l.Hidden, name) {
			for _, value := range header[name] {
				lines = append(lines, name+": "+value)
			}
		}
	}
	if body != "" {
		lines = append(lines, "", l.body(header.Get("Content-Type"), body))
	}
	return strings.Join(lines, "\n")
}

func (l Layout) body(contentType, body string) string {
	value := jsontext.Value(body)
	switch {
	case strings.HasPrefix(contentType, "text/html"):
		return "(an HTML page)"
	case shallow(body) && value.Indent(jsontext.WithIndent("  ")) == nil:
		body = string(value)
	case strings.HasPrefix(contentType, "application/x-www-form-urlencoded"):
		body = strings.TrimPrefix(parameters(body, "\n"), "\n")
	}
	if len(body) > l.Bytes {
		return strings.ToValidUTF8(body[:l.Bytes], "") + " …"
	}
	return body
}

func shallow(body string) bool {
	decoder := jsontext.NewDecoder(strings.NewReader(body), wire.Lenient)
	for decoder.StackDepth() <= deepest {
		if _, err := decoder.ReadToken(); err != nil {
			return true
		}
	}
	return false
}

// parameters decodes a query or a form, and puts separator before each parameter.
func parameters(encoded, separator string) string {
	var text strings.Builder
	for pair := range strings.FieldsFuncSeq(encoded, func(r rune) bool { return r == '&' }) {
		if decoded, err := url.QueryUnescape(pair); err == nil {
			pair = decoded
		}
		text.WriteString(separator + pair)
	}
	return text.String()
}
