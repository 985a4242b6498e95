package snapshot

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"example.com/mcpconform/clients/wire"
)

// Kind says what a change means to those who call the server.
type Kind int

// The kinds, the gravest first.
const (
	Breaking Kind = iota
	// Unclassified changes may or may not break callers.
	Unclassified
	// Reworded changes touch only what people and models read.
	Reworded
	Compatible
)

func (k Kind) String() string {
	return [...]string{"Breaking", "Not classified", "Reworded", "Compatible"}[k]
}

// Change is one difference between two snapshots.
type Change struct {
	Kind Kind
	// Where names the part, as in "tool search, argument limit". What says what became of it.
	Where, What string
}

func (c Change) String() string { return wire.Excerpt(c.Where+": "+c.What, 600) }

// Changes is a list of changes.
type Changes []Change

// Of returns the changes of the kinds, as sentences.
func (c Changes) Of(kinds ...Kind) []string {
	var sentences []string
	for _, change := range c {
		if slices.Contains(kinds, change.Kind) {
			sentences = append(sentences, change.String())
		}
	}
	return sentences
}

func (c *Changes) add(kind Kind, where, format string, args ...any) {
	*c = append(*c, Change{kind, where, fmt.Sprintf(format, args...)})
}

// removed is what is said of a part that is gone.
const removed = "was removed"

// doubt turns the breaking changes that may be none into unclassified ones.
func (c Changes) doubt(unsure func(Change) bool) {
	for i, change := range c {
		if change.Kind == Breaking && unsure(change) {
			c[i].Kind = Unclassified
		}
	}
}

// distinct keeps the first of equal changes.
func (c Changes) distinct() Changes {
	seen := map[Change]bool{}
	return slices.DeleteFunc(c, func(change Change) bool {
		repeated := seen[change]
		seen[change] = true
		return repeated
	})
}

// became words a change of one member, either side of which may be absent.
func became(name string, before, after any) string {
	switch {
	case before == nil:
		return fmt.Sprintf("%s is now %s", name, spell(after))
	case after == nil:
		return fmt.Sprintf("%s was %s, and is gone", name, spell(before))
	}
	return fmt.Sprintf("%s changed from %s to %s", name, spell(before), spell(after))
}

func spell(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return wire.Excerpt(text.String(), 120)
}

// allKeys lists the keys of two maps, in order.
func allKeys[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// number returns nil for anything but a number of a workable size.
func number(value any) *big.Rat {
	const longest, longestExponent = 400, 4
	digits, _ := value.(json.Number)
	_, exponent, _ := strings.Cut(strings.ToLower(string(digits)), "e")
	if len(digits) > longest || len(exponent) > longestExponent {
		return nil
	}
	exact, _ := new(big.Rat).SetString(string(digits))
	return exact
}

// equal compares JSON values, in which 1 and 1.0 are the same.
func equal(a, b any) bool {
	switch a := a.(type) {
	case object:
		b, ok := b.(object)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case json.Number:
		if a == b {
			return true
		}
		x, y := number(a), number(b)
		return x != nil && y != nil && x.Cmp(y) == 0
	}
	return a == b
}
