// Package selftest shows that each check fails on the fault it exists for, and on nothing that
// the standards allow.
package selftest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/report"
)

// Trial puts checks to the test, on one peer that is faulty or merely unusual.
type Trial struct {
	// Name and Summary describe the peer.
	Name, Summary string
	// Stdio marks a peer that is not reached over HTTP.
	Stdio bool
	// Check is the requirement that must catch the peer. If it is empty the peer is correct,
	// and no check may object.
	Check string
	// Run checks the peer.
	Run func(context.Context) ([]report.Result, error)
	// Control checks the same peer without its fault. A trial without a Check has none.
	Control func(context.Context) ([]report.Result, error)
}

// Matches reports whether a pattern is the trial's name or selects its check. No patterns match all.
func (t Trial) Matches(patterns []string) bool {
	return catalogue.Matches(patterns, t.Check) || slices.Contains(patterns, t.Name)
}

// Title tells a fault's trials apart.
func (t Trial) Title() string {
	if t.Stdio {
		return t.Name + " (stdio)"
	}
	return t.Name
}

// Breaks is Check as people read it.
func (t Trial) Breaks() string { return cmp.Or(t.Check, "nothing") }

// Tally counts the outcomes of trials.
type Tally struct{ Passed, Failed int }

// reasonWidth keeps the verdict that a fault earned on one line.
const reasonWidth = 70

// Run runs the trials in turn and writes a line for each. It stops early only if ctx ends.
func Run(ctx context.Context, trials []Trial, out io.Writer) (Tally, error) {
	return tell(ctx, trials, out, func(i int) outcome { return trials[i].outcome(ctx) })
}

// outcome is what the checks said in a trial that passed, or else why it failed.
type outcome struct {
	Passed bool
	Text   string
}

func (t Trial) outcome(ctx context.Context) outcome {
	verdict, err := t.judge(ctx)
	if err != nil {
		return outcome{Text: err.Error()}
	}
	return outcome{Passed: true, Text: verdict}
}

// tell writes the outcomes in the order of the trials.
func tell(ctx context.Context, trials []Trial, out io.Writer, await func(i int) outcome) (Tally, error) {
	var tally Tally
	for i, trial := range trials {
		result := await(i)
		if ctx.Err() != nil {
			return tally, harness.ErrInterrupted
		}
		word, detail := "caught", wire.Excerpt(result.Text, reasonWidth)
		if trial.Check == "" {
			word = "accepted"
		}
		if result.Passed {
			tally.Passed++
		} else {
			tally.Failed++
			word, detail = "FAILED", "the peer "+trial.Summary+"\n"+indent(result.Text)
		}
		fmt.Fprintf(out, "%-8s  %-29s  %-29s  %s\n", word, trial.Check, trial.Title(), detail)
	}
	return tally, nil
}

// judge returns what the checks said, or why that is not what they should have said.
func (t Trial) judge(ctx context.Context) (string, error) {
	results, err := t.Run(ctx)
	if err != nil {
		return "", err
	}
	if t.Check == "" {
		return accepted(results)
	}
	control, err := t.Control(ctx)
	if err != nil {
		return "", err
	}
	if err := alone(t.Check, results); err != nil {
		return "", err
	}
	return caught(t.Check, control, results)
}

// accepted tolerates warnings of compatibility, which are about legal behaviour by definition.
func accepted(results []report.Result) (string, error) {
	passed := 0
	for _, result := range results {
		switch {
		case result.Status == report.Pass:
			passed++
		case result.Status == report.Skip, result.Status == report.Warn && result.Level == catalogue.Compat:
		default:
			return "", fmt.Errorf("a false alarm:\n%s", result.String())
		}
	}
	if passed == 0 {
		return "", fmt.Errorf("no check passed: %s", describe(results))
	}
	return fmt.Sprintf("%d checks pass", passed), nil
}

// alone wants no other check that ran to object to the fault.
func alone(check string, results []report.Result) error {
	for _, result := range results {
		objects := result.Status == report.Fail || result.Status == report.Warn
		if objects && !catalogue.Matches([]string{check}, result.ID) {
			return fmt.Errorf("a second finding:\n%s", result.String())
		}
	}
	return nil
}

// caught wants the check to object in each revision and transport where it passes without the fault.
func caught(check string, control, faulty []report.Result) (string, error) {
	control = slices.DeleteFunc(slices.Clone(control), func(r report.Result) bool { return r.ID != check })
	if _, err := accepted(control); err != nil {
		return "", fmt.Errorf("without the fault, %w", err)
	}
	var verdict string
	for _, passed := range control {
		if passed.Status != report.Pass {
			continue
		}
		same := slices.DeleteFunc(slices.Clone(faulty), func(r report.Result) bool {
			return r.ID != check || r.Revision != passed.Revision || r.Transport != passed.Transport
		})
		at := slices.IndexFunc(same, func(r report.Result) bool { return r.Status == report.Fail || r.Status == report.Warn })
		if at < 0 {
			return "", fmt.Errorf("missed in %s: %s", passed.Revision, describe(same))
		}
		verdict = describe(same[at : at+1])
	}
	return verdict, nil
}

func describe(results []report.Result) string {
	verdicts := make([]string, len(results))
	for i, result := range results {
		verdicts[i] = strings.TrimSuffix(fmt.Sprintf("%s: %s", result.Status, cmp.Or(result.Got, result.Reason)), ": ")
	}
	return cmp.Or(strings.Join(verdicts, "; "), "no verdict")
}

func indent(text string) string {
	const margin = "          "
	return margin + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+margin)
}
