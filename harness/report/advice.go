package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Advise gives each result its impact and each finding its usual fix. It takes out all advice to
// use one of the unhelpful flags, such as those that were given. They are named without their dashes.
func (r *Report) Advise(unhelpful []string) {
	unsuitable := func(clause string) bool {
		isUnhelpful := func(flag string) bool { return slices.Contains(unhelpful, strings.TrimPrefix(flag, "--")) }
		return slices.ContainsFunc(flagName.FindAllString(raisedLimit.ReplaceAllString(clause, ""), -1), isUnhelpful)
	}
	unsuitableAdvice := func(clause string) bool { return adviceStart.MatchString(clause) && unsuitable(clause) }
	for i, tool := range r.Tools {
		if tool.Outcome == ToolLeftOut {
			r.Tools[i].Reason = without(tool.Reason, unsuitableAdvice)
		}
	}
	for i := range r.Results {
		result := &r.Results[i]
		rule := result.rule()
		result.Impact, result.Remedy = rule.Impact, without(result.Remedy, unsuitable)
		if result.broken() {
			result.Fix = cmp.Or(without(rule.Fix, unsuitable), "See the rule.")
		} else {
			result.Reason = cmp.Or(without(result.Reason, unsuitableAdvice), result.Reason)
		}
	}
}

var (
	flagName = regexp.MustCompile(`--[a-z][a-z-]*`)
	// A limit that was given can still be raised.
	raisedLimit = regexp.MustCompile(`raise --[a-z-]+`)
	// A reason may end in advice, but its other clauses state facts.
	adviceStart = regexp.MustCompile(`^(?:or )?(?:add|give|name|pass|raise|run with|see|try|use) `)
	clauseEnd   = regexp.MustCompile(`[.;] |, or (?:pass|try|use) `)
)

// without drops the sentences of a text, and the clauses between its semicolons, that are unwanted.
func without(text string, unwanted func(clause string) bool) string {
	var kept, separator string
	start, dropped := 0, false
	for _, end := range append(clauseEnd.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		// A separator is two bytes long. The "or" after a comma belongs to the next clause.
		clause, next := text[start:end[0]], min(end[0]+2, len(text))
		after := text[end[0]:next]
		switch start = next; {
		case unwanted(clause):
			if dropped = true; after == ". " {
				separator = after
			}
		case kept == "":
			kept, separator = strings.TrimPrefix(clause, "or "), after
		case separator == ". " && dropped && clause != "":
			clause = strings.TrimPrefix(clause, "or ")
			kept, separator = kept+separator+strings.ToUpper(clause[:1])+clause[1:], after
		case separator == "; " && dropped:
			kept, separator = kept+separator+strings.TrimPrefix(clause, "or "), after
		default:
			kept, separator = kept+separator+clause, after
		}
	}
	switch {
	case !dropped:
		return text
	case kept != "" && strings.HasSuffix(text, ".") && !strings.HasSuffix(kept, "."):
		return kept + "."
	}
	return kept
}
