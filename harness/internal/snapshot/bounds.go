package snapshot

import (
	"math/big"
	"slices"
	"strings"
)

// limit is a bound, turned so that a greater one is stricter. Without a value there is no bound.
type limit struct {
	value     *big.Rat
	exclusive bool
}

func (l limit) compare(other limit) int {
	rank := func(holds bool) int {
		if holds {
			return 1
		}
		return 0
	}
	if l.value == nil || other.value == nil {
		return rank(l.value != nil) - rank(other.value != nil)
	}
	if order := l.value.Cmp(other.value); order != 0 {
		return order
	}
	return rank(l.exclusive) - rank(other.exclusive)
}

// strictest returns the bound that a keyword sets together with its exclusive or inclusive twin.
func strictest(keyword string, keywords object) (bound limit, readable bool) {
	twins := []string{keyword}
	for _, both := range [][]string{{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}} {
		if slices.Contains(both, keyword) {
			twins = both
		}
	}
	if len(twins) == 1 && strings.HasPrefix(keyword, "min") {
		bound.value = new(big.Rat)
	}
	for i, twin := range twins {
		if keywords[twin] == nil {
			continue
		}
		next := limit{number(keywords[twin]), i == 1}
		if next.value == nil {
			return bound, false
		}
		if strings.HasPrefix(twins[0], "max") {
			next.value.Neg(next.value)
		}
		if next.compare(bound) > 0 {
			bound = next
		}
	}
	return bound, true
}

// onIntegers returns the inclusive bound that lets the same integers pass.
func (l limit) onIntegers() limit {
	if l.value == nil || (l.value.IsInt() && !l.exclusive) {
		return l
	}
	return limit{value: new(big.Rat).Add(floor(l.value), whole(1))}
}

// safeIntegers is the bound of the integers that JSON carries exactly (RFC 7493 §2.2). Zod 4 states it on every integer.
var safeIntegers = limit{value: big.NewRat(1-1<<53, 1)}

// bound is Reworded if both versions let the same values pass.
func (c *comparison) bound(keyword string, before, after object, integers bool) Kind {
	was, wasReadable := strictest(keyword, before)
	isNow, isReadable := strictest(keyword, after)
	if integers {
		was, isNow = was.onIntegers(), isNow.onIntegers()
	}
	onlySafe := (was.value == nil && isNow.compare(safeIntegers) == 0) || (isNow.value == nil && was.compare(safeIntegers) == 0)
	switch order := isNow.compare(was); {
	case !wasReadable || !isReadable:
		return Unclassified
	case order == 0, integers && onlySafe:
		return Reworded
	default:
		return c.kindOf(order > 0)
	}
}

func (c *comparison) multiple(before, after any) Kind {
	if before == nil || after == nil {
		return c.kindOf(before == nil)
	}
	was, isNow := number(before), number(after)
	switch {
	case was == nil || isNow == nil || was.Sign() == 0 || isNow.Sign() == 0:
		return Unclassified
	case new(big.Rat).Quo(was, isNow).IsInt():
		return c.kindOf(false)
	case new(big.Rat).Quo(isNow, was).IsInt():
		return c.kindOf(true)
	}
	return Breaking
}
