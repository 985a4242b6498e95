package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"example.com/mcpconform/ci/manual"
	"example.com/mcpconform/harness/grade"
	"example.com/mcpconform/harness/report"
)

// table holds statuses only: the wording of a finding may depend on which request won a race.
func table(clients []*client) string {
	heading, versions := []string{"Requirement"}, []string{"Version"}
	for _, c := range clients {
		heading, versions = append(heading, c.title), append(versions, c.version)
	}
	rows := [][]string{heading, versions}
	for _, rule := range grade.Requirements() {
		row := []string{"`" + rule.ID + "`"}
		for _, c := range clients {
			status := string(c.gravest(rule.ID))
			if c.breaks(rule.ID) {
				status = "**" + status + "**"
			}
			row = append(row, status)
		}
		rows = append(rows, row)
	}
	return manual.Table(rows)
}

// gravest is the client's worst status on a requirement, in any revision.
func (c *client) gravest(id string) report.Status {
	status := report.Skip
	for _, result := range c.results {
		if result.ID == id && grade.Graver(result.Status, status) {
			status = result.Status
		}
	}
	return status
}

func (c *client) breaks(id string) bool {
	status := c.gravest(id)
	return status == report.Fail || status == report.Warn
}

// explanation matches a row of the findings, which has a requirement without its prefix, and then titles.
var explanation = regexp.MustCompile("(?m)^\\| `([^`]+)` \\| ([^|]+) \\| [^|]+ \\|$")

// checkExplained wants the page to say what is behind each finding, and behind nothing else.
func checkExplained(clients []*client) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	var explained, found []string
	for _, row := range explanation.FindAllStringSubmatch(string(text), -1) {
		for title := range strings.SplitSeq(row[2], ", ") {
			explained = append(explained, "client."+row[1]+" of "+title)
		}
	}
	for _, rule := range grade.Requirements() {
		for _, c := range clients {
			if c.breaks(rule.ID) {
				found = append(found, rule.ID+" of "+c.title)
			}
		}
	}
	var problems []error
	for _, finding := range found {
		if !slices.Contains(explained, finding) {
			problems = append(problems, fmt.Errorf("%s does not explain %s: confirm it on the wire, and add it to the findings", page, finding))
		}
	}
	for _, finding := range explained {
		if !slices.Contains(found, finding) {
			problems = append(problems, fmt.Errorf("%s explains %s, which is no finding", page, finding))
		}
	}
	return errors.Join(problems...)
}
