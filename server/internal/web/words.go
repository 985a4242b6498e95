package web

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func formatDate(t time.Time) string     { return t.UTC().Format("2 Jan 2006") }
func formatDateTime(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

// label turns an identifier into words.
func label(name string) string {
	return strings.TrimSuffix(sentence(strings.ReplaceAll(name, "_", " ")), ".")
}

// plain is a JSON value as text; null is empty.
func plain(value jsontext.Value) string {
	var text string
	switch {
	case json.Unmarshal(value, &text) == nil:
		return text
	case value.Kind() == 't':
		return "Yes"
	case value.Kind() == 'f':
		return "No"
	}
	return string(value)
}

// shortID is an id's end: ids made close in time begin alike.
func shortID(id string) string { return "…" + id[max(0, len(id)-8):] }

// abridge fits text into a list or a heading. It cuts what would crowd them, and drops the
// invisible characters that would write what follows, such as an amount, from right to left.
func abridge(text string) string {
	const most = 120
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most]) + "…"
}

// decimals is the minor unit that ISO 4217 gives a currency. Any other text, and none, gets two.
func decimals(currency string) int {
	for count, codes := range map[int]string{
		0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
		3: "BHD IQD JOD KWD LYD OMR TND",
		4: "CLF UYW",
	} {
		if slices.Contains(strings.Fields(codes), currency) {
			return count
		}
	}
	return 2
}

// formatMoney writes minor units as an amount, such as "EUR 1,325.50".
func formatMoney(minor int64, currency string) string {
	currency = strings.ToUpper(strings.TrimSpace(abridge(currency)))
	places := decimals(currency)
	digits, negative := strings.CutPrefix(strconv.FormatInt(minor, 10), "-")
	digits = strings.Repeat("0", max(0, places+1-len(digits))) + digits
	amount, fraction := digits[:len(digits)-places], digits[len(digits)-places:]
	for i := len(amount) - 3; i > 0; i -= 3 {
		amount = amount[:i] + "," + amount[i:]
	}
	if fraction != "" {
		amount += "." + fraction
	}
	if negative {
		amount = "-" + amount
	}
	return strings.TrimSpace(currency + " " + amount)
}
