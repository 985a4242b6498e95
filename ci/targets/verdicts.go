package main

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/mcpconform/ci/manual"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/report"
)

var (
	//go:embed targets.toml
	targetsFile string
	//go:embed verdicts.toml
	verdictsFile string
)

// verdict is what some targets earn on one requirement.
type verdict struct {
	ID      string        `toml:"id"`
	Status  report.Status `toml:"status"`
	Targets []string      `toml:"targets"`
	// Wire is what was seen without mcpconform.
	Wire string `toml:"wire"`
	// Race marks a fault of the server that shows only in some runs. A pass is then right too.
	Race bool `toml:"race"`
}

func load() ([]target, []verdict, error) {
	var files struct {
		Targets  []target  `toml:"target"`
		Verdicts []verdict `toml:"verdict"`
	}
	if err := toml.NewDecoder(strings.NewReader(targetsFile + verdictsFile)).DisallowUnknownFields().Decode(&files); err != nil {
		return nil, nil, fmt.Errorf("reading targets.toml and verdicts.toml: %w", err)
	}
	for _, v := range files.Verdicts {
		if _, err := pick(files.Targets, v.Targets...); err != nil {
			return nil, nil, fmt.Errorf("verdicts.toml, %s: %w", v.ID, err)
		}
	}
	return files.Targets, files.Verdicts, nil
}

// compare wants each confirmed verdict of the target, and no other finding.
func compare(name string, verdicts []verdict, results []report.Result) error {
	gravity := []report.Status{"", report.Skip, report.Pass, report.Warn, report.Fail, report.Error}
	gravest := map[string]report.Result{}
	for _, result := range results {
		if slices.Index(gravity, result.Status) > slices.Index(gravity, gravest[result.ID].Status) {
			gravest[result.ID] = result
		}
	}
	var faults []error
	for _, v := range verdicts {
		if !slices.Contains(v.Targets, name) {
			continue
		}
		if got := gravest[v.ID]; got.Status != v.Status && (!v.Race || got.Status != report.Pass) {
			faults = append(faults, fmt.Errorf("  %s: confirmed as %s, got %s", v.ID, v.Status, describe(got)))
		}
		delete(gravest, v.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(gravest)) {
		if got := gravest[id]; got.Status != report.Pass && got.Status != report.Skip {
			faults = append(faults, fmt.Errorf("  %s: not confirmed, got %s", id, describe(got)))
		}
	}
	return errors.Join(faults...)
}

func describe(result report.Result) string {
	if result.Status == "" {
		return "no verdict"
	}
	return fmt.Sprintf("%s in %s: %s", result.Status, result.Revision, wire.Excerpt(result.Reason, 300))
}

func targetTable(targets []target) string {
	rows := [][]string{{"Name", "Server", "Flags"}}
	for _, t := range targets {
		flags := ""
		if t.Flags != nil {
			flags = "`" + strings.Join(t.Flags, " ") + "`"
		}
		rows = append(rows, []string{t.Name, t.Title, flags})
	}
	return manual.Table(rows)
}

func verdictTable(verdicts []verdict) string {
	rows := [][]string{{"Requirement", "Verdict", "Servers", "On the wire"}}
	for _, v := range verdicts {
		status := string(v.Status)
		if v.Race {
			status += ", in some runs"
		}
		rows = append(rows, []string{"`" + v.ID + "`", status, strings.Join(v.Targets, ", "), v.Wire})
	}
	return manual.Table(rows)
}
