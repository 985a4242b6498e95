package wire

import "strings"

// placed is a secret that is recognised by the name before it.
type placed struct {
	name string
	spelling
}

// afterName is what stands between a name and its value in a command line, a query, a header, JSON or a printed list.
const afterName = " \t\r\n\x00=:,\"'\\"

func (p placed) find(text string) []occurrence {
	var found []occurrence
	for from := 0; ; {
		at := strings.Index(text[from:], p.name)
		if at < 0 {
			return found
		}
		at += from
		from = at + len(p.name)
		for start := from; start < len(text) && !insideWord(text, at); start++ {
			if end := start + len(p.text); strings.HasPrefix(text[start:], p.text) && !insideWord(text, start) && !insideWord(text, end) {
				found = append(found, occurrence{start, end, p.label})
				break
			}
			if strings.HasPrefix(text[start:], `\n`) {
				start++
			} else if strings.IndexByte(afterName, text[start]) < 0 {
				break
			}
		}
	}
}

// insideWord reports whether letters or digits stand on both sides of a position. An escaped line break is no letter.
func insideWord(text string, at int) bool {
	inWord := func(c byte) bool { return inName(c) || ('0' <= c && c <= '9') }
	return at > 0 && at < len(text) && inWord(text[at-1]) && inWord(text[at]) && !strings.HasSuffix(text[:at], `\n`)
}
