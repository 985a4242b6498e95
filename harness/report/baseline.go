package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
)

// Baseline lists the failures and warnings that a project has accepted for now.
type Baseline []baselineEntry

type baselineEntry struct {
	line int
	id   string
	// revision is empty for all of them.
	revision string
}

// ParseBaseline reads lines that hold an id and any number of revisions. A # starts a comment.
func ParseBaseline(text string) (Baseline, error) {
	var baseline Baseline
	for i, line := range baselineLines(text) {
		line, _, _ = strings.Cut(strings.ToLower(line), "#")
		words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) })
		if len(words) == 0 {
			continue
		}
		rule, known := catalogue.Lookup(words[0])
		if !known {
			return nil, fmt.Errorf("line %d: %.80q is not an id that `mcpconform list` shows", i+1, words[0])
		}
		if len(words) == 1 {
			baseline = append(baseline, baselineEntry{line: i + 1, id: rule.ID})
		}
		for _, revision := range words[1:] {
			if !slices.Contains(rule.Revisions(), mcp.Revision(revision)) {
				return nil, fmt.Errorf("line %d: %.80q is not a revision of %s (%s); put one id on a line, and # before a comment", i+1, revision, rule.ID, rule.Span())
			}
			baseline = append(baseline, baselineEntry{line: i + 1, id: rule.ID, revision: revision})
		}
	}
	return baseline, nil
}

// baselineLines splits a file whatever its line ends, in the encoding that its byte order mark names, or else UTF-8.
func baselineLines(text string) []string {
	// These decoders replace what they cannot read, and never fail.
	text, _, _ = transform.String(encodings.BOMOverride(encodings.UTF8.NewDecoder()), text)
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
}

// Apply marks the results that the baseline accepts, and adds a failure for
// each entry that now passes. An entry that was not tested is left alone.
func (b Baseline) Apply(r *Report) {
	var stale []Result
	for _, entry := range b {
		for i := range r.Results {
			if result := &r.Results[i]; entry.covers(*result) {
				result.Known = result.broken()
			}
		}
		if passed, isStale := entry.stale(r); isStale {
			stale = append(stale, Result{
				ID: passed.ID, Revision: passed.Revision, Level: passed.Level, Status: Fail, Stale: true,
				Scenario: "the baseline lists only what is still broken",
				Reason:   fmt.Sprintf("this passes now: take it off line %d of the baseline", entry.line),
			})
		}
	}
	r.Results = append(r.Results, stale...)
}

// stale returns a pass, if the entry's requirement passed wherever it applies.
func (e baselineEntry) stale(r *Report) (Result, bool) {
	if r.Partial != "" {
		return Result{}, false
	}
	applying := r.where(func(result Result) bool { return e.covers(result) && (result.Status != Skip || result.untested()) })
	if applying == nil || slices.ContainsFunc(applying, func(result Result) bool { return result.Status != Pass }) {
		return Result{}, false
	}
	return applying[len(applying)-1], true
}

func (e baselineEntry) covers(result Result) bool {
	return result.ID == e.id && (e.revision == "" || result.Revision == e.revision || result.Revision == AnyRevision)
}
