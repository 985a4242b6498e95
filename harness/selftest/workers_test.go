package selftest

import (
	"context"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/report"
)

func TestWorkersKeepTheOrderAndOutliveACrash(t *testing.T) {
	const isWorker = "SELFTEST_WORKER"
	giving := func(status report.Status) func(context.Context) ([]report.Result, error) {
		return func(context.Context) ([]report.Result, error) { return []report.Result{{Status: status}}, nil }
	}
	crash := func(context.Context) ([]report.Result, error) {
		os.Exit(3)
		return nil, nil
	}
	trials := []Trial{
		{Name: "first", Run: crash}, {Name: "second", Run: crash},
		{Name: "third", Run: giving(report.Pass)}, {Name: "fourth", Run: giving(report.Fail)},
	}
	g := NewWithT(t)
	if os.Getenv(isWorker) != "" {
		g.Expect(Work(t.Context(), trials, os.Stdin, os.Stdout)).To(Succeed())
		return
	}
	t.Setenv(isWorker, "1")
	var out strings.Builder
	workers := Workers{Command: []string{os.Args[0], "-test.run=^" + t.Name() + "$"}, Count: 2}
	g.Expect(workers.Run(t.Context(), trials, &out)).To(Equal(Tally{Passed: 1, Failed: 3}))
	g.Expect(out.String()).To(MatchRegexp(`(?s)FAILED +first.*no outcome.*FAILED +second.*accepted +third.*FAILED +fourth.*a false alarm`))
}
