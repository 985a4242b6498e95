// Package syntax judges the strings in MCP messages whose form another standard gives.
package syntax

import (
	"encoding/base64"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Fault says what is wrong with a string, in words that follow it. The zero value means that nothing is.
type Fault struct {
	Problem string
	// Tolerated marks a form that the texts do not clearly forbid, or that most readers accept.
	Tolerated bool
}

// The grammar of RFC 3986 §3, but for the inside of an IP literal.
var absoluteURI = func() *regexp.Regexp {
	run := func(more string) string { return `(?:[-A-Za-z0-9._~!$&'()*+,;=` + more + `]|%[0-9A-Fa-f]{2})` }
	authority := `(?:` + run(":") + `*@)?(?:\[` + run(":") + `+\]|` + run("") + `*)(?::[0-9]*)?`
	segments := `(?:/` + run(":@") + `*)*`
	path := `(?://` + authority + segments + `|/?(?:` + run(":@") + `+` + segments + `)?)`
	return regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9+.]*:` + path + `(?:\?` + run(":@/?") + `*)?(?:#` + run(":@/?") + `*)?$`)
}()

var scheme = regexp.MustCompile(`^([A-Za-z][-A-Za-z0-9+.]*):`)

// Scheme returns the scheme of a URI in lower case, or nothing.
func Scheme(uri string) string {
	return strings.ToLower(strings.TrimSuffix(scheme.FindString(uri), ":"))
}

// URI wants an absolute URI. Letters beyond ASCII, which make it an IRI, are tolerated.
func URI(uri string) Fault {
	ascii := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return 'x'
		}
		return r
	}, uri)
	switch {
	case Scheme(uri) == "":
		return Fault{Problem: "has no scheme"}
	case strings.Contains(uri, " "):
		return Fault{Problem: "has a space that is not written as %20"}
	case strings.ContainsAny(uri, "{}"):
		return Fault{Problem: "has braces, which belong in a template"}
	case !absoluteURI.MatchString(ascii):
		return Fault{Problem: "breaks the syntax of RFC 3986"}
	case ascii != uri:
		return Fault{"has characters beyond ASCII that are not percent-encoded", true}
	}
	return Fault{}
}

// Base64 wants the encoding of RFC 4648 §4. It returns the bytes if any decoder could make them out.
func Base64(text string) ([]byte, Fault) {
	if strings.HasPrefix(text, "data:") {
		return nil, Fault{Problem: "is a data: URL, not bare Base64"}
	}
	plain := strings.NewReplacer("-", "+", "_", "/", "\r", "", "\n", "").Replace(text)
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimSuffix(strings.TrimSuffix(plain, "="), "="))
	switch {
	case err != nil:
		return nil, Fault{Problem: "is not Base64"}
	case strings.ContainsAny(text, "-_"):
		return data, Fault{"uses the URL alphabet of Base64", true}
	case len(plain)%4 != 0:
		return data, Fault{"is not padded to a multiple of four characters", true}
	case plain != text:
		return data, Fault{"has line breaks", true}
	}
	return data, Fault{}
}

// MediaType returns type/subtype in lower case, or nothing if the text is no media type.
func MediaType(text string) string {
	// Beside an error in the parameters comes the type.
	mediaType, _, _ := mime.ParseMediaType(text)
	if !strings.Contains(mediaType, "/") || strings.Contains(mediaType, "*") {
		return ""
	}
	return mediaType
}

// Contradicts returns the type that the bytes have, if they and the stated type are two different common image formats.
func Contradicts(data []byte, mediaType string) string {
	common := []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
	if found := http.DetectContentType(data); found != mediaType && slices.Contains(common, found) && slices.Contains(common, mediaType) {
		return found
	}
	return ""
}

var isoTime = regexp.MustCompile(`^\d{4}-?(0[1-9]|1[0-2])-?(0[1-9]|[12]\d|3[01])` +
	`([Tt]([01]\d|2[0-4])(:?[0-5]\d(:?([0-5]\d|60))?)?([.,]\d+)?([Zz]|[-+]\d\d(:?\d\d)?)?)?$`)

// Time wants a calendar date of ISO 8601, with or without a time and a zone.
func Time(text string) Fault {
	if !isoTime.MatchString(text) {
		return Fault{Problem: "is not an ISO 8601 time"}
	}
	return Fault{}
}
