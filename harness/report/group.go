package report

import (
	"slices"
	"strings"
)

// group is some of a report's results.
type group []Result

func (r *Report) where(keep func(Result) bool) group { return group(r.Results).where(keep) }

// where is nil if no result is kept.
func (g group) where(keep func(Result) bool) group {
	var kept group
	for _, result := range g {
		if keep(result) {
			kept = append(kept, result)
		}
	}
	return kept
}

// by gathers the results that share a key, in order of first appearance.
func (g group) by(key func(Result) string) []group {
	var groups []group
	index := map[string]int{}
	for _, result := range g {
		i, seen := index[key(result)]
		if !seen {
			i, groups = len(groups), append(groups, nil)
			index[key(result)] = i
		}
		groups[i] = append(groups[i], result)
	}
	return groups
}

// distinct lists the keys that are not empty, each once.
func (g group) distinct(key func(Result) string) []string {
	var keys []string
	for _, same := range g.by(key) {
		if key(same[0]) != "" {
			keys = append(keys, key(same[0]))
		}
	}
	return keys
}

func (g group) ids() []string { return g.distinct(func(r Result) string { return r.ID }) }

func (g group) revisions() []string {
	return slices.Sorted(slices.Values(g.distinct(func(r Result) string { return strings.TrimPrefix(r.Revision, AnyRevision) })))
}

// places lists the revisions for each transport.
func (g group) places() string {
	var parts []string
	for _, same := range g.by(func(r Result) string { return r.Transport }) {
		if part := strings.TrimSpace(strings.Join(same.revisions(), ", ") + " " + same[0].Transport); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "; ")
}

// explanation says why the results were skipped. They may share only their remedy.
func (g group) explanation() string {
	if len(g.distinct(func(r Result) string { return r.Reason })) > 1 && g[0].Status == Skip {
		return "for example, " + g[0].explanation()
	}
	return g[0].explanation()
}

func (r *Report) judged() group { return r.where(func(result Result) bool { return result.judged() }) }
