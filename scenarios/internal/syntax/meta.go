package syntax

import (
	"regexp"
	"strings"
)

const label = `[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?`

var (
	keyPrefix = regexp.MustCompile(`^` + label + `(\.` + label + `)*$`)
	nameEnds  = regexp.MustCompile(`(?s)^([A-Za-z0-9](.*[A-Za-z0-9])?)?$`)
	nameChars = regexp.MustCompile(`^[-A-Za-z0-9_.]*$`)
)

// MetaKey wants a key of _meta. The text lists the characters that a name may have inside, but forbids no others.
func MetaKey(key string) Fault {
	prefix, name, prefixed := strings.Cut(key, "/")
	if !prefixed {
		name = key
	}
	switch {
	case prefixed && !keyPrefix.MatchString(prefix):
		return Fault{Problem: "has a prefix that is not labels joined by dots"}
	case !nameEnds.MatchString(name):
		return Fault{Problem: "has a name that does not begin and end with a letter or digit"}
	case !nameChars.MatchString(name):
		return Fault{"has a name with other characters than letters, digits, -, _ and .", true}
	}
	return Fault{}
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

// Trace wants the W3C syntax of the key traceparent, tracestate or baggage.
func Trace(key, value string) Fault {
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
		return Fault{Problem: "breaks the W3C syntax of " + key}
	}
	return Fault{}
}

func allMembers(list string, form *regexp.Regexp) bool {
	for member := range strings.SplitSeq(list, ",") {
		if !form.MatchString(strings.Trim(member, " \t")) {
			return false
		}
	}
	return true
}
