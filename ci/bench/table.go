//go:build linux

package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// table is a heading and rows.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

// String is Markdown.
func (t table) String() string {
	var text strings.Builder
	for i, row := range t {
		text.WriteString("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return text.String()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func number(value float64) string {
	format := "%.0f"
	if math.Abs(value) < 20 {
		format = "%.1f"
	}
	return message.NewPrinter(language.English).Sprintf(format, value)
}

func spread(values []float64) string {
	return number(slices.Min(values)) + " to " + number(slices.Max(values))
}

func times(ratio float64) string { return fmt.Sprintf("%.2f×", ratio) }

func describeMachine() (string, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", fmt.Errorf("the benchmark needs Linux: %w", err)
	}
	cores, err := proc.CPUInfo()
	if err != nil {
		return "", err
	}
	load, err := proc.LoadAvg()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d cores of %s, %s/%s, %s. Load average at the start: %.1f.",
		runtime.NumCPU(), cores[0].ModelName, runtime.GOOS, runtime.GOARCH, runtime.Version(), load.Load1), nil
}
