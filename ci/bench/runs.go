//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const officialSuite = "@modelcontextprotocol/conformance@0.2.0-alpha.12"

// race is a run of mcpconform, and the one that it is measured against.
type race struct {
	work string
	// launcher starts a command where loopback is the only network.
	launcher       []string
	ours           string
	rival, against string
}

// wholeRuns times mcpconform itself, on third-party servers.
func (l *lab) wholeRuns(ctx context.Context) (table, error) {
	root, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	install := "ci/targets/install >&2 && npm install --silent --ignore-scripts --prefix .tools/bench " + officialSuite + " >&2 && ci/release/build"
	released, err := output(ctx, "sh", "-c", install)
	if err != nil {
		return nil, err
	}
	released = strings.TrimSpace(released)
	const url = " --url http://localhost:3000/mcp"
	filesystem := fmt.Sprintf(` run -- %q "$HOME"`, filepath.Join(root, ".tools/targets/node_modules/.bin/mcp-server-filesystem"))
	t := table{{"Whole run", "Program", "Elapsed, s", "Range", "CPU, s", "Against the other", "Its last line"}}
	for _, r := range []race{{
		work: "server-everything, HTTP, 2025-11-25", launcher: []string{"ci/targets/run", "-with", "everything-http"},
		ours:  "mcpconform run --revision 2025-11-25" + url,
		rival: "The official suite", against: fmt.Sprintf("cd && %q server --spec-version 2025-11-25%s", filepath.Join(root, ".tools/bench/node_modules/.bin/conformance"), url),
	}, {
		work: "server-filesystem, stdio, all revisions", launcher: []string{"ci/interop/isolated"},
		ours:  "mcpconform" + filesystem,
		rival: "mcpconform " + filepath.Base(released), against: strconv.Quote(filepath.Join(released, "mcpconform")) + filesystem,
	}} {
		args := slices.Concat(r.launcher[1:], []string{filepath.Join(root, "ci/bench/time-runs"), strconv.Itoa(l.runs), r.ours, r.against})
		out, err := output(ctx, r.launcher[0], args...)
		if err != nil {
			return nil, err
		}
		ours, theirs := timesOf(out, "1"), timesOf(out, "2")
		if len(ours.elapsed) < l.runs || len(theirs.elapsed) < l.runs {
			return nil, fmt.Errorf("a run on %s passed nothing: %s", r.work, out)
		}
		t.add(ours.row(r.work, "mcpconform", theirs)...)
		t.add(theirs.row("", r.rival, ours)...)
	}
	return t, nil
}

func output(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return string(out), nil
}

var runLine = regexp.MustCompile(`(?m)^run (\d) (\S+) (\S+) (\S+) .*?([1-9]\d* passed.*?)(?: in [\d.]+ s)?$`)

// runTimes are the seconds that one command took in each round.
type runTimes struct {
	elapsed, cpu []float64
	summary      string
}

func timesOf(out, command string) (found runTimes) {
	seconds := func(text string) float64 {
		parsed, _ := strconv.ParseFloat(text, 64)
		return parsed
	}
	for _, match := range runLine.FindAllStringSubmatch(out, -1) {
		if match[1] == command {
			found.elapsed, found.cpu = append(found.elapsed, seconds(match[2])), append(found.cpu, seconds(match[3])+seconds(match[4]))
			found.summary = match[5]
		}
	}
	return found
}

func (r runTimes) row(work, program string, other runTimes) []string {
	elapsed := median(r.elapsed)
	return []string{work, program, fmt.Sprintf("%.2f", elapsed), spread(r.elapsed), fmt.Sprintf("%.2f", median(r.cpu)), times(elapsed / median(other.elapsed)), r.summary}
}
