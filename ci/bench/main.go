//go:build linux

// Command bench measures obop beside servers on two SDKs and a bare net/http floor, and prints
// the tables of docs/benchmarks.md. It reads /proc, so it needs Linux. ci/bench/run builds the
// servers and starts it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// effort is how much is measured.
type effort struct {
	// Each server gets a turn of this length in each round.
	rounds int
	turn   time.Duration

	sessions, sessionRounds int
	starts                  int
	records, cards          int
	growthCalls, runs       int
	pageMiB, importRows     int
}

var (
	full = effort{
		rounds: 20, turn: 250 * time.Millisecond, sessions: 1000, sessionRounds: 3, starts: 31,
		records: 1_000_000, cards: 100_000, growthCalls: 100, runs: 7, pageMiB: 15, importRows: 20_000,
	}
	quick = effort{
		rounds: 1, turn: 100 * time.Millisecond, sessions: 25, sessionRounds: 1, starts: 1,
		records: 1000, cards: 1000, growthCalls: 1, runs: 1, pageMiB: 1, importRows: 200,
	}
)

// part is one table.
type part struct {
	name    string
	measure func(*lab, context.Context) (table, error)
}

var parts = []part{
	{"call", (*lab).calls}, {"list", (*lab).lists}, {"sessions", (*lab).sessionMemory}, {"stdio", (*lab).stdioStart},
	{"records", (*lab).recordGrowth}, {"lookups", (*lab).lookupGrowth}, {"cards", (*lab).cardGrowth},
	{"searches", (*lab).besideSearches}, {"answers", (*lab).unreadAnswers}, {"writer", (*lab).besideTheWriter}, {"import", (*lab).importGrowth},
	{"runs", (*lab).wholeRuns},
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("error: ", err)
	}
}

func run() error {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	short := flag.Bool("quick", false, "check every server and reply in a few seconds; the figures mean nothing")
	only := flag.String("only", strings.Join(names, ","), "the tables to measure")
	baseline := flag.String("baseline", "", "another build of obop to measure beside this one")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no table %q: -only takes %s", name, strings.Join(names, ","))
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "obop-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l := &lab{dir: dir, effort: full}
	if *short {
		l.effort = quick
	}
	if err := l.prepare(ctx, *baseline); err != nil {
		return fmt.Errorf("preparing the data: %w", err)
	}
	machine, err := describeMachine()
	if err != nil {
		return err
	}
	fmt.Println(machine)
	for _, p := range parts {
		if !slices.Contains(chosen, p.name) {
			continue
		}
		measured, err := p.measure(l, ctx)
		if err != nil {
			return fmt.Errorf("measuring %s: %w", p.name, err)
		}
		fmt.Print("\n", measured)
	}
	return nil
}
