package web

import (
	"math"
	"testing"
)

func TestAmountsHaveTheirCurrencysDecimals(t *testing.T) {
	for _, c := range []struct {
		minor          int64
		currency, want string
	}{
		{132550, "EUR", "EUR 1,325.50"},
		{132550, " jpy", "JPY 132,550"},
		{132550, "KWD", "KWD 132.550"},
		{132550, "", "1,325.50"},
		{-5, "EUR", "EUR -0.05"},
		{0, "JPY", "JPY 0"},
		{math.MinInt64, "USD", "USD -92,233,720,368,547,758.08"},
	} {
		if got := formatMoney(c.minor, c.currency); got != c.want {
			t.Errorf("%d in %q is %q, want %q", c.minor, c.currency, got, c.want)
		}
	}
}
