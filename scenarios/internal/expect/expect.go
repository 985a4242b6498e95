// Package expect shows how an answer differs from what a user's case expects. In each diff, "-"
// marks what was expected and "+" what came.
package expect

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/shape"
)

const (
	longestLine = 1000
	// shownLines is how many lines of each side are shown.
	shownLines = 15
)

// Quote spells a text as JSON does, so that spaces and line ends can be seen.
func Quote(text string) string {
	// Cut at a space, since half a secret would escape redaction.
	cut := ""
	if len(text) > longestLine {
		text, cut = text[:max(0, strings.LastIndexAny(text[:longestLine], " \n,"))], "…"
	}
	quoted, _ := jsontext.AppendQuote(nil, strings.ToValidUTF8(text, "\uFFFD"))
	return string(quoted) + cut
}

// Lines returns the lines that lie between the common beginning and the common end of two texts.
func Lines(want, got string) []string {
	wanted, came := strings.Split(want, "\n"), strings.Split(got, "\n")
	first := 0
	for first < min(len(wanted), len(came)) && wanted[first] == came[first] {
		first++
	}
	var diff []string
	if len(wanted) > 1 || len(came) > 1 {
		diff = append(diff, fmt.Sprintf("at line %d:", first+1))
	}
	wanted, came = wanted[first:], came[first:]
	for len(wanted) > 0 && len(came) > 0 && wanted[len(wanted)-1] == came[len(came)-1] {
		wanted, came = wanted[:len(wanted)-1], came[:len(came)-1]
	}
	return slices.Concat(diff, marked("-", wanted), marked("+", came))
}

func marked(mark string, lines []string) []string {
	var shown []string
	for _, line := range lines[:min(len(lines), shownLines)] {
		shown = append(shown, mark+" "+Quote(line))
	}
	if len(lines) > shownLines {
		shown = append(shown, fmt.Sprintf("%s and %d more lines", mark, len(lines)-shownLines))
	}
	return shown
}

// Subset returns nil if got holds all of want. An object may have further members. An array has
// the same length and order.
func Subset(want, got jsontext.Value) []string { return subset("structured", want, got) }

func subset(path string, want, got jsontext.Value) (diff []string) {
	switch kind := want.Kind(); {
	case kind != got.Kind():
	case kind == '{':
		for name, member := range shape.Members(want) {
			diff = append(diff, subset(path+"."+name, member, shape.Member(got, name))...)
		}
		return diff
	case kind == '[':
		wanted, came := items(want, len(want)), items(got, len(want))
		if len(wanted) != len(came) {
			break
		}
		for i := range wanted {
			diff = append(diff, subset(fmt.Sprintf("%s[%d]", path, i), wanted[i], came[i])...)
		}
		return diff
	case sameScalar(want, got):
		return nil
	}
	if got == nil {
		return []string{describe("-", path, want), "+ " + path + " is missing"}
	}
	return []string{describe("-", path, want), describe("+", path, got)}
}

func describe(mark, path string, value jsontext.Value) string {
	return fmt.Sprintf("%s %s = %s", mark, path, wire.Excerpt(string(value), longestLine))
}

func items(array jsontext.Value, most int) (all []jsontext.Value) {
	for i, item := range shape.Items(array) {
		if i == most {
			break
		}
		all = append(all, item)
	}
	return all
}

// sameScalar compares two values of one kind. Numbers are exact, also beyond 53 bits.
func sameScalar(want, got jsontext.Value) bool {
	const precision = 512
	if want.Kind() != '0' {
		return shape.Text(want) == shape.Text(got)
	}
	a, _, errA := big.ParseFloat(string(want), 10, precision, big.ToNearestEven)
	b, _, errB := big.ParseFloat(string(got[:min(len(got), longestLine)]), 10, precision, big.ToNearestEven)
	return errA == nil && errB == nil && len(got) <= longestLine && a.Cmp(b) == 0
}
