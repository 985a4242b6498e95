package snapshot

import (
	"slices"
	"strings"
)

// indirectKeywords can say in their own way what types, bounds and lists of properties say.
var indirectKeywords = []string{
	"not", "if", "contains", "dependencies", "dependentRequired", "dependentSchemas",
	"patternProperties", "propertyNames", "unevaluatedProperties", "unevaluatedItems",
}

func (v variant) hasAny(keywords []string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return v.keywords[keyword] != nil })
}

// unions finds a counterpart for each variant that needs one: all that an input accepted, and all
// that an output may now be.
func (c *comparison) unions(path string, before, after []variant) (changes Changes) {
	needing, offered, lost, spare := before, after, "no longer accepts", "now also accepts"
	if c.output {
		needing, offered, lost, spare = after, before, "may now also be", "can no longer be"
	}
	used := make([]bool, len(offered))
	var uncovered, doubtful, unused []string
	for _, v := range needing {
		at, differences, covered := c.cover(path, v, offered)
		switch {
		case at >= 0:
			used[at] = true
			changes = append(changes, differences...)
		case covered == no:
			uncovered = append(uncovered, v.String())
		case covered == perhaps:
			doubtful = append(doubtful, v.String())
		}
		for i, candidate := range offered {
			shared := at < 0 && covered != no && v.overlaps(candidate)
			used[i] = used[i] || shared || (v.fixed && candidate.fixed && v.overlaps(candidate))
		}
	}
	for i, v := range offered {
		if !used[i] {
			unused = append(unused, v.String())
		}
	}
	if uncovered != nil {
		changes.add(Breaking, c.where(path), "%s %s", lost, listed(uncovered))
	}
	if doubtful != nil {
		changes.add(Unclassified, c.where(path), "its conditions for %s are written in another way, which may allow other values", listed(doubtful))
	}
	if unused != nil {
		changes.add(Compatible, c.where(path), "%s %s", spare, listed(unused))
	}
	return changes.distinct()
}

// listed words the alternatives, with true and false together as their type.
func listed(words []string) string {
	const shown = 8
	if at := slices.Index(words, "true"); at >= 0 && slices.Contains(words, "false") {
		words[at] = "a boolean"
		words = slices.DeleteFunc(words, func(word string) bool { return word == "false" })
	}
	if len(words) > shown {
		words = append(words[:shown], "more")
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return words[0]
}

// cover returns the candidate that differs from v in the most harmless way. Where no single one
// tells what became of v, it returns -1, and whether the candidates together have all its values.
func (c *comparison) cover(path string, v variant, candidates []variant) (best int, fewest Changes, covered answer) {
	best = -1
	var all []Changes
	for i, candidate := range candidates {
		if !v.mayBecome(candidate) {
			continue
		}
		differences := c.variants(path, v, candidate)
		if all = append(all, differences); best < 0 || slices.Compare(gravity(differences), gravity(fewest)) < 0 {
			best, fewest = i, differences
		}
		if len(fewest) == 0 {
			break
		}
	}
	if best >= 0 && gravity(fewest)[Breaking] == 0 {
		return best, fewest, yes
	}
	listsValues := !v.fixed && slices.ContainsFunc(candidates, func(other variant) bool { return other.fixed && v.overlaps(other) })
	switch {
	case best < 0 && v.hasAny([]string{"not", "if"}), listsValues && v.typeName == "string" && v.keywords["pattern"] != nil:
		return -1, nil, perhaps
	case v.family() == "number" && !v.fixed:
		if covered = coversNumbers(candidates, v); covered != no {
			return -1, nil, covered
		}
	case !breakTogether(all):
		return -1, nil, perhaps
	}
	return best, fewest, no
}

// mayBecome reports whether a candidate is worth comparing. One value cannot stand in for a whole type.
func (v variant) mayBecome(candidate variant) bool {
	if !v.overlaps(candidate) || otherBranch(v, candidate) {
		return false
	}
	if v.fixed {
		return candidate.admits(v.value) != no
	}
	return !candidate.fixed
}

// breakTogether reports whether one value can miss every candidate. If two are narrower at the same
// place in different ways, each may have what the other lacks.
func breakTogether(candidates []Changes) bool {
	chosen := map[string]string{}
	for _, changes := range candidates {
		at := slices.IndexFunc(changes, func(change Change) bool {
			return change.Kind == Breaking && (chosen[change.Where] == "" || chosen[change.Where] == change.What)
		})
		if at < 0 {
			return false
		}
		chosen[changes[at].Where] = changes[at].What
	}
	return true
}

// otherBranch reports whether two objects of a union are told apart by a constant property.
func otherBranch(a, b variant) bool {
	inA, _ := a.keywords["properties"].(object)
	inB, _ := b.keywords["properties"].(object)
	for name := range inA {
		if first, second := onlyValue(inA[name]), onlyValue(inB[name]); first != nil && second != nil && !equal(first, second) {
			return true
		}
	}
	return false
}

// gravity counts the changes of each kind, the gravest first.
func gravity(changes Changes) []int {
	counts := make([]int, Compatible+1)
	for _, change := range changes {
		counts[change.Kind]++
	}
	return counts
}
