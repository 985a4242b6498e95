package wire

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// shortestSecret keeps a value such as "1" or "true" from being replaced all over a report.
const shortestSecret = 6

// Secrets replaces each known secret by a label such as [token-1], so that a
// report still shows which values were equal. The zero value is ready to use.
type Secrets struct {
	mu     sync.Mutex
	known  map[string]bool
	counts map[string]int
	// short maps the secrets below shortestSecret to their kind.
	short map[string]string
	// exact is searched in a text as it is, and folded in the text without its escapes.
	exact, folded spellings
	placed        []placed
}

// Add registers a secret. It is also found in Base64, and behind the escapes of JSON, URLs and HTML.
func (s *Secrets) Add(kind, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known[value] || value == "" {
		return
	}
	s.prepare()
	if s.known[value] = true; len(value) < shortestSecret {
		s.short[value] = kind
		return
	}
	// Another spelling of a known secret keeps its label.
	label, respelled := s.folded.label(fold(value).text)
	if !respelled {
		label = s.newLabel(kind)
	}
	for _, spelling := range slices.Concat([]string{value}, longLines(value), inBase64(value)) {
		s.exact.add(spelling, label)
		s.folded.add(fold(spelling).text, label)
	}
}

// AddAfter registers a value that is hidden only where it follows a name, such as its flag. That suits
// a value that is too short or too ordinary to be replaced everywhere.
func (s *Secrets) AddAfter(kind, name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	everywhere := s.known[value] && len(value) >= shortestSecret
	if name == "" || value == "" || everywhere || slices.ContainsFunc(s.placed, func(p placed) bool { return p.name == name && p.text == value }) {
		return
	}
	s.prepare()
	s.placed = append(s.placed, placed{name, spelling{value, s.newLabel(kind)}})
}

func (s *Secrets) prepare() {
	if s.known == nil {
		s.known, s.counts, s.short = map[string]bool{}, map[string]int{}, map[string]string{}
		s.exact, s.folded = spellings{}, spellings{}
	}
}

func (s *Secrets) newLabel(kind string) string {
	s.counts[kind]++
	return fmt.Sprintf("[%s-%d]", kind, s.counts[kind])
}

// Redact replaces every known secret in text by its label.
func (s *Secrets) Redact(text string) string { return s.Replace(text, "") }

// Replace is Redact with one mark for all secrets, or with their labels if the mark is empty.
func (s *Secrets) Replace(text, mark string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.exact.find(text)
	for _, value := range s.placed {
		found = append(found, value.find(text)...)
	}
	if len(s.folded) > 0 {
		plain := fold(text)
		for _, at := range s.folded.find(plain.text) {
			found = append(found, occurrence{plain.from[at.start].start, plain.from[at.end-1].end, at.label})
		}
	}
	// Longest first, because one secret may begin with another.
	slices.SortFunc(found, func(a, b occurrence) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var redacted strings.Builder
	done := 0
	for _, at := range found {
		if at.start >= done {
			redacted.WriteString(text[done:at.start] + cmp.Or(mark, at.label))
		}
		done = max(done, at.end)
	}
	return strings.ToValidUTF8(redacted.String()+text[done:], "\uFFFD")
}

// RedactWords redacts the words of a command, each of which may be the name that the next one follows.
func (s *Secrets) RedactWords(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	// No argument of a program can hold a zero byte.
	return strings.SplitN(s.Redact(strings.Join(words, "\x00")), "\x00", len(words))
}

// RedactExchange returns a copy of the exchange without secrets.
func (s *Secrets) RedactExchange(e Exchange) Exchange {
	e.URL, e.Error = s.Redact(e.URL), s.Redact(e.Error)
	e.RequestBody, e.ResponseBody = s.Redact(e.RequestBody), s.Redact(e.ResponseBody)
	e.RequestHeader, e.ResponseHeader = s.redactHeader(e.RequestHeader), s.redactHeader(e.ResponseHeader)
	s.hideShort(e.RequestHeader)
	return e
}

func (s *Secrets) redactHeader(header http.Header) http.Header {
	header = header.Clone()
	for _, values := range header {
		for i, value := range values {
			values[i] = s.Redact(value)
		}
	}
	return header
}

// hideShort keeps a credential that is too short to be replaced everywhere out of its own header.
func (s *Secrets) hideShort(header http.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, values := range header {
		for i, value := range values {
			scheme := ""
			if name == "Authorization" {
				scheme = value[:strings.Index(value, " ")+1]
			}
			if kind, secret := s.short[strings.TrimSpace(value[len(scheme):])]; secret {
				values[i] = scheme + "[" + kind + "]"
			}
		}
	}
}
