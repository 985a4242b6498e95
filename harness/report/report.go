package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Report is one run. Every format is written from it.
type Report struct {
	// Version is that of the harness.
	Version string `json:"version"`
	// Target says what was checked.
	Target  string    `json:"target"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	// Strict makes warnings fail the run.
	Strict bool `json:"strict"`
	// Partial says why the run ended early, and is empty if it did not.
	Partial string `json:"partial,omitempty"`
	// Required holds the ids and prefixes that may not stay untested, and LeftOut those that were not to be checked.
	Required []string `json:"required,omitempty"`
	LeftOut  []string `json:"leftOut,omitempty"`
	// Tools says what became of each of the server's tools.
	Tools   []ToolUse `json:"tools,omitempty"`
	Results []Result  `json:"results"`
}

// Counts is the number of results with each status.
type Counts map[Status]int

// Counts tallies the results.
func (r *Report) Counts() Counts {
	counts := Counts{Pass: 0, Fail: 0, Warn: 0, Skip: 0, Error: 0}
	for _, result := range r.Results {
		counts[result.Status]++
	}
	return counts
}

// Summary says in one line how the run went.
func (r *Report) Summary() string {
	counts := r.Counts()
	parts := []string{
		fmt.Sprint(counts[Pass], " passed"), fmt.Sprint(counts[Fail], " failed"),
		fmt.Sprint(counts[Warn], " warned"), fmt.Sprint(counts[Skip], " skipped"),
	}
	if counts[Error] > 0 {
		parts = append(parts, fmt.Sprint(counts[Error], " undecided"))
	}
	if known := len(r.where(func(result Result) bool { return result.Known })); known > 0 {
		parts = append(parts, fmt.Sprint(known, " accepted by the baseline"))
	}
	return fmt.Sprintf("%s in %.1f s", strings.Join(parts, ", "), r.Seconds)
}

// WriteJSON writes the report with its counts and exit code.
func (r *Report) WriteJSON(w io.Writer) error {
	r = r.inert()
	skips := map[SkipKind]int{NotApplicable: 0, NotTested: 0, Inconclusive: 0, Noted: 0}
	for _, result := range r.Results {
		if result.Status == Skip {
			skips[cmp.Or(result.Skipped, NotApplicable)]++
		}
	}
	return writeJSON(w, struct {
		ExitCode int              `json:"exitCode"`
		Counts   Counts           `json:"counts"`
		Skips    map[SkipKind]int `json:"skips"`
		Problems []problem        `json:"problems,omitempty"`
		*Report
	}{r.ExitCode(), r.Counts(), skips, r.problems(), r})
}

func writeJSON(w io.Writer, v any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), v, json.Deterministic(true))
}
