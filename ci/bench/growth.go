//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

func (l *lab) recordGrowth(ctx context.Context) (table, error) {
	return l.growth(ctx, "records", "BenchmarkGrowth", "Records", l.records)
}

func (l *lab) lookupGrowth(ctx context.Context) (table, error) {
	return l.growth(ctx, "records", "BenchmarkGrowthOfLookups", "`search`", l.records)
}

func (l *lab) cardGrowth(ctx context.Context) (table, error) {
	return l.growth(ctx, "flashcards", "BenchmarkGrowth", "Flashcards", l.cards)
}

var growthLine = regexp.MustCompile(`(?m)^BenchmarkGrowth\w*/(\w+)/(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) µs-large\s+([\d.]+) µs-small$`)

// growth runs a package's benchmark, which reaches the commands without a door, on both databases.
func (l *lab) growth(ctx context.Context, pkg, benchmark, title string, size int) (table, error) {
	out, err := exec.CommandContext(ctx, "go", "run", "./ci/withpostgres", "go", "test", "./server/internal/"+pkg,
		"-run=^$", "-bench=^"+benchmark+"$", fmt.Sprintf("-benchtime=%dx", l.growthCalls), fmt.Sprint("-size=", size)).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, out)
	}
	t := table{{title, "Database", "At " + number(float64(size/10)) + ", µs", "At " + number(float64(size)) + ", µs", "Growth"}}
	for _, match := range growthLine.FindAllStringSubmatch(string(out), -1) {
		large, _ := strconv.ParseFloat(match[3], 64)
		small, _ := strconv.ParseFloat(match[4], 64)
		t.add(strings.ReplaceAll(match[2], "-", " "), match[1], number(small), number(large), times(large/small))
	}
	if len(t) == 1 {
		return nil, fmt.Errorf("no figures in: %s", out)
	}
	return t, nil
}
