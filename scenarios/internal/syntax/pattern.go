package syntax

import (
	"regexp"
	"slices"
	"strings"
)

const escape = `\\[pPu]\{[^}]*\}|\\x[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\c[A-Za-z]|\\.`

var (
	// patternToken matches an escape, a class, the opening of a group, a quantifier, or one character.
	patternToken = regexp.MustCompile(`(?s)` + escape + `|\[(\\.|[^\]\\])*\]|\(\?(<[=!]?|[=!]|[-ims]*:|.)|([*+?]|\{\d+(,\d*)?\})\??|.`)
	classToken   = regexp.MustCompile(`(?s)` + escape + `|.`)
	legalEscape  = regexp.MustCompile(`^\\([\^$\\.*+?()\[\]{}|/dDsSwWbBfnrtvk0-9]|[pPuxc].+)$`)
	classEscape  = regexp.MustCompile(`^\\[dDsSwWpP]`)
	legalGroup   = regexp.MustCompile(`^\((\?(<[=!]?|[=!]|[-ims]*:))?$`)
	quantifier   = regexp.MustCompile(`^([*+?]|\{\d)`)
)

// Pattern returns the first part of a regular expression that JavaScript refuses under the flag u, which
// validators of JSON Schema set. It knows the usual imports from other languages, not the whole grammar.
func Pattern(pattern string) (refused string) {
	depth, repeatable := 0, false
	for _, token := range patternToken.FindAllString(pattern, -1) {
		legal, repeats := true, quantifier.MatchString(token)
		switch {
		case repeats:
			legal = repeatable
		case token[0] == '\\':
			legal = legalEscape.MatchString(token)
		case token[0] == '(':
			legal = legalGroup.MatchString(token)
			depth++
		case token == ")":
			legal = depth > 0
			depth--
		case len(token) == 1:
			legal = !strings.ContainsAny(token, "[]{}")
		case token[0] == '[':
			if part := inClass(strings.TrimPrefix(token[1:len(token)-1], "^")); part != "" {
				return part
			}
		}
		if !legal {
			return token
		}
		repeatable = !repeats && token[0] != '(' && !slices.Contains([]string{"|", "^", "$", `\b`, `\B`}, token)
	}
	if depth > 0 {
		return "("
	}
	return ""
}

func inClass(class string) (refused string) {
	tokens := classToken.FindAllString(class, -1)
	for _, token := range tokens {
		if token == `\B` || (token[0] == '\\' && token != `\-` && !legalEscape.MatchString(token)) {
			return token
		}
	}
	for i := 0; i+2 < len(tokens); i++ {
		if tokens[i+1] != "-" {
			continue
		}
		from, to := tokens[i], tokens[i+2]
		backwards := from[0] != '\\' && to[0] != '\\' && from > to
		if backwards || classEscape.MatchString(from) || classEscape.MatchString(to) {
			return strings.Join(tokens[i:i+3], "")
		}
		i += 2
	}
	return ""
}
