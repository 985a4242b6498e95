package wire

import (
	"encoding/base64"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// spellings holds the texts that stand for secrets, under their first bytes.
type spellings map[string][]spelling

type spelling struct{ text, label string }

// occurrence is where a text holds a secret.
type occurrence struct {
	start, end int
	label      string
}

func (s spellings) add(text, label string) {
	if _, known := s.label(text); !known && len(text) >= shortestSecret {
		s[text[:shortestSecret]] = append(s[text[:shortestSecret]], spelling{text, label})
	}
}

func (s spellings) label(text string) (string, bool) {
	candidates := s[text[:min(len(text), shortestSecret)]]
	if i := slices.IndexFunc(candidates, func(c spelling) bool { return c.text == text }); i >= 0 {
		return candidates[i].label, true
	}
	return "", false
}

// find also finds the beginning of a secret that an excerpt has cut short.
func (s spellings) find(text string) []occurrence {
	var found []occurrence
	for start := 0; start+shortestSecret <= len(text); start++ {
		for _, candidate := range s[text[start:start+shortestSecret]] {
			end := start
			for end < len(text) && end-start < len(candidate.text) && text[end] == candidate.text[end-start] {
				end++
			}
			if end-start == len(candidate.text) || strings.HasPrefix(text[end:], "…") {
				found = append(found, occurrence{start, end, candidate.label})
			}
		}
	}
	return found
}

// longLines returns the lines of a key that has several, since a log or an excerpt may show only some.
func longLines(secret string) []string {
	const shortestLine = 16
	return slices.DeleteFunc(strings.Fields(secret), func(line string) bool { return len(line) < shortestLine })
}

// inBase64 returns what every Base64 text that holds the secret has, wherever in it the secret begins.
func inBase64(secret string) []string {
	var texts []string
	for offset := range 3 {
		for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := alphabet.EncodeToString(append(make([]byte, offset), secret...))
			texts = append(texts, encoded[(offset*8+5)/6:(offset+len(secret))*8/6])
		}
	}
	return texts
}

// foldedText is a text in which all spellings of a value are the same. It keeps where each byte came from.
type foldedText struct {
	text string
	from []span
}

type span struct{ start, end int }

// escapeDepth is how often escapes may be nested, as with an address in JSON in a JSON string.
const escapeDepth = 4

// fold undoes escapes. Then it drops what they and line breaks leave ambiguous: white space, + and \.
func fold(text string) foldedText {
	folded := foldedText{text, make([]span, len(text))}
	for i := range folded.from {
		folded.from[i] = span{i, i + 1}
	}
	for range escapeDepth {
		before := len(folded.text)
		if folded = folded.rewrite(unescape); len(folded.text) == before {
			break
		}
	}
	return folded.rewrite(func(rest string) (string, int) {
		if strings.IndexByte(" \t\r\n+\\", rest[0]) >= 0 {
			return "", 1
		}
		return rest[:1], 1
	})
}

// rewrite replaces each piece of the text by something no longer. next says what the rest begins with.
func (f foldedText) rewrite(next func(rest string) (replacement string, length int)) foldedText {
	text, from := make([]byte, 0, len(f.text)), f.from[:0]
	for i := 0; i < len(f.text); {
		replacement, length := next(f.text[i:])
		source := span{f.from[i].start, f.from[i+length-1].end}
		for range len(replacement) {
			from = append(from, source)
		}
		text, i = append(text, replacement...), i+length
	}
	return foldedText{string(text), from}
}

var (
	backslashEscape = regexp.MustCompile(`^\\+(?:u([dD][89abAB][[:xdigit:]]{2})\\+u([[:xdigit:]]{4})|u([[:xdigit:]]{4})|[nrt])?`)
	htmlEntity      = regexp.MustCompile(`^&(?:amp|lt|gt|quot|apos|#\d{2,7}|#[xX][[:xdigit:]]{2,6});`)
)

func unescape(rest string) (string, int) {
	switch rest[0] {
	case '%':
		if code, err := strconv.ParseUint(rest[1:min(3, len(rest))], 16, 8); err == nil && len(rest) >= 3 {
			return string([]byte{byte(code)}), 3
		}
	case '&':
		if entity := htmlEntity.FindString(rest); entity != "" {
			return html.UnescapeString(entity), len(entity)
		}
	case '\\':
		match := backslashEscape.FindStringSubmatch(rest)
		var units []uint16
		for _, digits := range match[1:] {
			if unit, err := strconv.ParseUint(digits, 16, 16); err == nil {
				units = append(units, uint16(unit))
			}
		}
		if units != nil || !strings.HasSuffix(match[0], `\`) {
			return string(utf16.Decode(units)), len(match[0])
		}
		return `\`, len(match[0])
	}
	return rest[:1], 1
}
