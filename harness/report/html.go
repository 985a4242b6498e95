package report

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness/catalogue"
)

//go:embed page.html
var pageSource string

var page = template.Must(template.New("page").Funcs(template.FuncMap{
	// A requirement marks code with backticks, so every odd part is code.
	"parts":       func(text string) []string { return strings.Split(text, "`") },
	"odd":         func(i int) bool { return i%2 == 1 },
	"class":       func(label string) string { return strings.ReplaceAll(label, " ", "-") },
	"label":       func(r Result) string { return r.label() },
	"gist":        func(r Result) string { return gist(r, 2*lineWidth) },
	"why":         func(r Result) string { return r.explanation() },
	"ids":         group.ids,
	"places":      group.places,
	"explanation": group.explanation,
	"count":       count,
	"keySteps":    keySteps,
	"steps":       steps,
}).Parse(pageSource))

type pageData struct {
	*Report
	Outages, Undecided, Untested, Inapplicable []group
	InapplicableCount                          int
	Problems                                   []problem
	Sections                                   []section
	Exercised                                  string
	ToolGroups                                 []toolGroup
	Revisions                                  []mcp.Revision
	Subjects                                   []pageSubject
}

// Gist puts a finding in a line.
func (d pageData) Gist(finding group) string { return d.headline(finding, lineWidth) }

type pageSubject struct {
	Title string
	Rows  []pageRow
}

type pageRow struct {
	catalogue.Requirement
	SDKs []string
	// Cells has one label for each revision, or a single one if the revision does not matter.
	Cells []string
	// Checks joins the revisions in which a scenario went alike, the gravest first.
	Checks []group
}

// WriteHTML writes one page that needs no other file and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	r = r.inert()
	inapplicable := r.inapplicable()
	data := pageData{
		Report: r, Outages: r.outages(), Undecided: r.undecided(), Untested: r.untested(),
		Problems: slices.DeleteFunc(r.problems(), func(p problem) bool { return p.Name == outageProblem }),
		Sections: r.sections(), Exercised: r.exercised(), Revisions: mcp.Revisions(), Subjects: r.pageSubjects(inapplicable.ids()),
	}
	if data.Outages == nil {
		data.Inapplicable = inapplicable.by(func(result Result) string { return result.Reason })
		data.InapplicableCount = len(inapplicable.ids())
	}
	for _, outcome := range toolOutcomes() {
		data.ToolGroups = append(data.ToolGroups, r.toolGroups(outcome)...)
	}
	return page.Execute(w, data)
}

// pageSubjects has a row for each requirement, but for those that do not apply or that an outage explains.
func (r *Report) pageSubjects(inapplicable []string) []pageSubject {
	results := map[string]group{}
	for _, result := range r.Results {
		if result.Outage == "" && !slices.Contains(inapplicable, result.ID) {
			results[result.ID] = append(results[result.ID], result)
		}
	}
	var subjects []pageSubject
	for _, subject := range catalogue.Subjects() {
		var rows []pageRow
		for _, rule := range subject.Requirements {
			if slices.ContainsFunc(results[rule.ID], func(result Result) bool { return result.label() != "not applicable" }) {
				rows = append(rows, newPageRow(rule, results[rule.ID]))
			}
		}
		if rows != nil {
			subjects = append(subjects, pageSubject{subject.Title, rows})
		}
	}
	return subjects
}

func newPageRow(rule catalogue.Requirement, results group) pageRow {
	slices.SortStableFunc(results, func(a, b Result) int { return gravity(b) - gravity(a) })
	row := pageRow{Requirement: rule, Cells: make([]string, len(mcp.Revisions()))}
	row.Checks = results.by(func(r Result) string { return r.label() + r.Scenario + r.Reason })
	row.Fix = ""
	if broken := results.where(func(r Result) bool { return r.broken() && !r.Stale }); broken != nil {
		row.Fix, row.SDKs = broken[0].fix(), broken[0].sdkDefaults()
	}
	for _, result := range results {
		if i := slices.Index(mcp.Revisions(), mcp.Revision(result.Revision)); i >= 0 && row.Cells[i] == "" {
			row.Cells[i] = result.label()
		}
	}
	if results[0].Revision == AnyRevision || slices.Max(row.Cells) == "" {
		row.Cells = []string{results[0].label()}
	}
	return row
}
