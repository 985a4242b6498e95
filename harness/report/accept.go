package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const baselinePreface = "# Findings that are accepted for now. An entry that passes again fails the run until it is taken out."

// UpdateBaseline returns the text of a baseline that accepts the report's failures and warnings, but
// for those of the user's own cases. It keeps the lines of the old text, comments too, unless they are stale.
func (r *Report) UpdateBaseline(old string) (string, error) {
	if r.Partial != "" || r.outages() != nil || !r.tested() || r.largelyInconclusive() {
		return "", errors.New("the run is too incomplete")
	}
	entries, err := ParseBaseline(old)
	if err != nil {
		return "", err
	}
	lines := r.freshLines(old, entries)
	if lines == nil {
		lines = []string{baselinePreface}
	}
	for _, section := range r.inert().sections() {
		for _, finding := range section.Findings {
			unlisted := finding.where(func(result Result) bool {
				return !result.own() && !slices.ContainsFunc(entries, func(entry baselineEntry) bool { return entry.covers(result) })
			})
			if unlisted != nil {
				first := unlisted[0]
				comment := fmt.Sprintf("%s, %s: %s", first.Status, strings.ToLower(section.Title), gist(first, lineWidth))
				lines = append(lines, r.entryFor(unlisted)+"  # "+comment)
			}
		}
	}
	return strings.Join(lines, "\n") + "\n", nil
}

// freshLines are the lines of a baseline without its stale entries, and without blank lines at the end.
func (r *Report) freshLines(text string, entries Baseline) []string {
	var lines []string
	for i, line := range baselineLines(text) {
		onLine := slices.DeleteFunc(slices.Clone(entries), func(entry baselineEntry) bool { return entry.line != i+1 })
		fresh := slices.DeleteFunc(slices.Clone(onLine), func(entry baselineEntry) bool {
			_, stale := entry.stale(r)
			return stale
		})
		switch {
		case len(fresh) == len(onLine):
			lines = append(lines, line)
		case len(fresh) > 0:
			words := []string{fresh[0].id}
			for _, entry := range fresh {
				words = append(words, entry.revision)
			}
			if _, comment, found := strings.Cut(line, "#"); found {
				words = append(words, " #"+comment)
			}
			lines = append(lines, strings.Join(words, " "))
		}
	}
	if joined := strings.TrimRight(strings.Join(lines, "\n"), " \t\n"); joined != "" {
		return strings.Split(joined, "\n")
	}
	return nil
}

// entryFor names the revisions of a finding only if the requirement holds in another.
func (r *Report) entryFor(finding group) string {
	id, revisions := finding[0].ID, finding.distinct(func(result Result) string { return result.Revision })
	holdsElsewhere := slices.ContainsFunc(r.Results, func(result Result) bool {
		return result.ID == id && result.Status == Pass && !slices.Contains(revisions, result.Revision)
	})
	if !holdsElsewhere || slices.Contains(revisions, AnyRevision) {
		return id
	}
	slices.Sort(revisions)
	return id + " " + strings.Join(revisions, " ")
}
