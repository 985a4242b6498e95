package catalogue

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:generate go test -run TestTheManualListsTheCatalogue -update

const preface = "# Requirements\n\n" +
	"Every rule that `mcpconform` checks. `mcpconform explain ID` adds the usual fix. " +
	"After the rules come [what is not checked](#what-is-not-checked), and how the official suite's scenarios map to them.\n\n" +
	"| Level | When broken |\n|---|---|\n" +
	"| MUST | Fails. |\n" +
	"| SHOULD | Warns. |\n" +
	"| † | Warns whatever the level: the texts conflict, lack a capitalised keyword, or ask for something that cannot be seen from outside. |\n" +
	"| MAY | Skipped where absent. |\n" +
	"| NOTE | Passes, and says what the server did: the standards leave it open. |\n" +
	"| COMPAT | Warns: legal, but a real client breaks on it. |\n" +
	"| PROMISE | Fails. It is a promise of `obop`, or of your own project file. |\n\n" +
	"This page is generated from the data in `harness/catalogue` by `go generate ./harness/catalogue`.\n"

//go:embed unchecked.md
var unchecked string

var cell = strings.NewReplacer("|", `\|`, "\n", " ").Replace

// Markdown returns the catalogue as a page of the manual.
func Markdown() string {
	var page strings.Builder
	page.WriteString(preface)
	for _, subject := range Subjects() {
		fmt.Fprintf(&page, "\n## %s\n\n| Id | Level | Revisions | Rule | Source |\n|---|---|---|---|---|\n", subject.Title)
		for _, r := range subject.Requirements {
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s | %s |\n", r.ID, r.Strength(), r.Span(), cell(r.Rule), cell(r.Source))
		}
	}
	page.WriteString(unchecked)
	comparisons, err := loadComparisons(officialFiles)
	if err != nil {
		panic(err) // The files are part of the program.
	}
	for _, c := range comparisons {
		page.WriteString(c.markdown())
	}
	return page.String()
}

// Strength is the level, with a dagger if the requirement is advisory.
func (r Requirement) Strength() string {
	if r.Advisory {
		return string(r.Level) + "†"
	}
	return string(r.Level)
}
