package shape

import (
	"regexp"
	"strings"
)

const keyLabel = `[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?`

var (
	keyPrefix = regexp.MustCompile(`^` + keyLabel + `(\.` + keyLabel + `)*$`)
	nameEnds  = regexp.MustCompile(`(?s)^([A-Za-z0-9](.*[A-Za-z0-9])?)?$`)
	nameChars = regexp.MustCompile(`^[-A-Za-z0-9_.]*$`)
)

// MetaKey says what is wrong with a key of _meta, in words that follow it, or nothing. A problem is
// tolerated if it is only an unusual character: the text lists those of a name, but forbids no others.
func MetaKey(key string) (problem string, tolerated bool) {
	prefix, name, prefixed := strings.Cut(key, "/")
	if !prefixed {
		name = key
	}
	switch {
	case prefixed && !keyPrefix.MatchString(prefix):
		return "has a prefix that is not labels joined by dots", false
	case !nameEnds.MatchString(name):
		return "has a name that does not begin and end with a letter or digit", false
	case !nameChars.MatchString(name):
		return "has a name with other characters than letters, digits, -, _ and .", true
	}
	return "", false
}

// The lists of W3C Trace Context §3.3 and W3C Baggage §3.2 are judged one member at a time.
var (
	traceparent = regexp.MustCompile(`^([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}(-.*)?$`)
	stateMember = regexp.MustCompile(`^([a-z0-9][-a-z0-9_*/@]{0,255}=[ -+\--<>-~]{1,256})?$`)
	bagMember   = func() *regexp.Regexp {
		const token, value = "[-!#$%&'*+.^_`|~0-9A-Za-z]+", `[ \t]*=[ \t]*[!#-+\--:<-\[\]-~]*`
		return regexp.MustCompile(`^` + token + value + `([ \t]*;[ \t]*` + token + `(` + value + `)?)*$`)
	}()
)

// Trace does the same for the value of traceparent, tracestate or baggage, which has a syntax of the W3C.
func Trace(key, value string) (problem string) {
	valid := true
	switch key {
	case "traceparent":
		parts := traceparent.FindStringSubmatch(value)
		valid = parts != nil && parts[1] != "ff" && (parts[1] != "00" || parts[4] == "") &&
			strings.Trim(parts[2], "0") != "" && strings.Trim(parts[3], "0") != ""
	case "tracestate":
		valid = allMembers(value, stateMember)
	case "baggage":
		valid = value == "" || allMembers(value, bagMember)
	}
	if !valid {
		return "breaks the W3C syntax of " + key
	}
	return ""
}

func allMembers(list string, form *regexp.Regexp) bool {
	for member := range strings.SplitSeq(list, ",") {
		if !form.MatchString(strings.Trim(member, " \t")) {
			return false
		}
	}
	return true
}
