package snapshot

import (
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"unicode/utf8"
)

// answer is ordered so that the least of several is what holds for all, and the greatest for any.
type answer int

const (
	no answer = iota
	perhaps
	yes
)

func answerOf(holds bool) answer {
	if holds {
		return yes
	}
	return no
}

// scalarKeywords are those that admits judges a number or a string by.
var scalarKeywords = []string{
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern",
}

// admits judges a value of the variant's own family by its bounds and its pattern.
func (v variant) admits(value any) answer {
	switch value := value.(type) {
	case json.Number:
		if exact := number(value); exact != nil {
			return v.admitsNumber(exact)
		}
		return perhaps
	case string:
		return min(v.within("minLength", "maxLength", whole(utf8.RuneCountInString(value))), v.matches(value))
	}
	return yes
}

func (v variant) admitsNumber(value *big.Rat) answer {
	if v.typeName == "integer" && !value.IsInt() {
		return no
	}
	if v.fixed && (number(v.value) == nil || number(v.value).Cmp(value) != 0) {
		return no
	}
	verdict := v.within("minimum", "maximum", value)
	switch step := number(v.keywords["multipleOf"]); {
	case v.keywords["multipleOf"] == nil:
		return verdict
	case step == nil || step.Sign() == 0:
		return min(verdict, perhaps)
	default:
		return min(verdict, answerOf(new(big.Rat).Quo(value, step).IsInt()))
	}
}

func (v variant) within(lower, upper string, value *big.Rat) answer {
	least, leastReadable := strictest(lower, v.keywords)
	most, mostReadable := strictest(upper, v.keywords)
	if !leastReadable || !mostReadable {
		return perhaps
	}
	return answerOf(limit{value: value}.compare(least) >= 0 && limit{value: new(big.Rat).Neg(value)}.compare(most) >= 0)
}

func (v variant) matches(value string) answer {
	pattern, found := v.keywords["pattern"].(string)
	if !found {
		return yes
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return perhaps
	}
	return answerOf(compiled.MatchString(value))
}

// coversNumbers reports whether each number of v fits one of the candidates. Bounds and listed values cut
// the numbers into stretches, and an integer and a fraction from each stretch stand for all of it.
func coversNumbers(candidates []variant, v variant) answer {
	const mostCandidates = 200
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c variant) bool { return c.family() != "number" })
	if len(candidates) > mostCandidates {
		return no
	}
	all, verdict := append(slices.Clone(candidates), v), yes
	for _, sample := range sampleNumbers(all) {
		best := no
		for _, candidate := range candidates {
			best = max(best, candidate.admitsNumber(sample))
		}
		switch own := v.admitsNumber(sample); {
		case own == yes:
			verdict = min(verdict, best)
		case own == perhaps && best != yes:
			verdict = min(verdict, perhaps)
		}
	}
	if slices.ContainsFunc(all, func(v variant) bool { return v.keywords["multipleOf"] != nil || v.hasAny(indirectKeywords) }) {
		return min(verdict, perhaps)
	}
	return verdict
}

func sampleNumbers(variants []variant) []*big.Rat {
	cuts, steps := []*big.Rat{whole(0)}, []*big.Rat{whole(1)}
	for _, v := range variants {
		for _, cut := range []any{v.value, v.keywords["minimum"], v.keywords["maximum"], v.keywords["exclusiveMinimum"], v.keywords["exclusiveMaximum"]} {
			if exact := number(cut); exact != nil {
				cuts = append(cuts, exact)
			}
		}
	}
	// The variant that is to be covered comes last.
	if step := number(variants[len(variants)-1].keywords["multipleOf"]); step != nil && step.Sign() > 0 {
		steps = append(steps, step)
	}
	samples := slices.Clone(cuts)
	for _, cut := range cuts {
		for _, step := range steps {
			below := floor(new(big.Rat).Quo(cut, step))
			for offset := -1; offset <= 2; offset++ {
				multiple := new(big.Rat).Add(below, whole(offset))
				samples = append(samples, multiple.Mul(multiple, step))
			}
		}
	}
	slices.SortFunc(samples, (*big.Rat).Cmp)
	samples = slices.CompactFunc(samples, func(a, b *big.Rat) bool { return a.Cmp(b) == 0 })
	for i := range len(samples) - 1 {
		middle := new(big.Rat).Add(samples[i], samples[i+1])
		samples = append(samples, middle.Quo(middle, whole(2)))
	}
	return samples
}

func whole(n int) *big.Rat { return big.NewRat(int64(n), 1) }

func floor(value *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Div(value.Num(), value.Denom()))
}
