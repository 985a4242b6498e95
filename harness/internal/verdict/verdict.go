// Package verdict makes the results of checks, of servers and of clients alike. Each function fills
// in the id, the level, the status and the reason. The caller adds where and how the check ran.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/report"
)

// Finding is one way in which a peer differs from a requirement.
type Finding struct{ Want, Got string }

func (f Finding) String() string { return fmt.Sprintf("want %s, got %s", f.Want, f.Got) }

// signIn is the one NOTE that is earned by a success, and is not a mere observation.
const signIn = "oauth.signin"

// Pass says that the subject was seen and the rule held. No behaviour can break a NOTE, so none
// passes it either: its result is a skip that carries the note.
func Pass(rule catalogue.Requirement, note string) report.Result {
	if rule.Level == catalogue.Note && rule.ID != signIn {
		return skip(rule, report.Noted, note)
	}
	return result(rule, report.Pass, note)
}

// Broken is a failure if the requirement binds, and otherwise a warning.
func Broken(rule catalogue.Requirement, findings ...Finding) report.Result {
	broken := Warning(rule, findings...)
	if rule.Binding() {
		broken.Status = report.Fail
	}
	return broken
}

// Warning is a doubt that is no failure even under a MUST. Several findings are joined line by line.
func Warning(rule catalogue.Requirement, findings ...Finding) report.Result {
	var reasons, wants, gots []string
	for _, finding := range findings {
		finding.Got = cmp.Or(finding.Got, "nothing")
		reasons, wants, gots = append(reasons, finding.String()), append(wants, finding.Want), append(gots, finding.Got)
	}
	warning := result(rule, report.Warn, strings.Join(reasons, "\n"))
	warning.Want, warning.Got = strings.Join(slices.Compact(wants), "\n"), strings.Join(gots, "\n")
	return warning
}

// NotApplicable says that the requirement does not bind this peer.
func NotApplicable(rule catalogue.Requirement, reason string) report.Result {
	return skip(rule, report.NotApplicable, reason)
}

// Undeclared is NotApplicable for want of a feature, such as "resources". The peer is "server" or "client".
func Undeclared(rule catalogue.Requirement, peer, feature string) report.Result {
	skipped := NotApplicable(rule, fmt.Sprintf("the %s does not declare %s", peer, feature))
	skipped.Undeclared = feature
	return skipped
}

// NotTested says that the requirement binds, but could not be tried. The remedy says what would
// test it, and is empty if nothing would.
func NotTested(rule catalogue.Requirement, reason, remedy string) report.Result {
	skipped := skip(rule, report.NotTested, reason)
	skipped.Remedy = remedy
	return skipped
}

// Inconclusive says that the requirement was tried, and that the answers prove nothing either way.
func Inconclusive(rule catalogue.Requirement, reason string) report.Result {
	return skip(rule, report.Inconclusive, "inconclusive: "+reason)
}

// Undecided says that the harness could not tell.
func Undecided(rule catalogue.Requirement, reason string) report.Result {
	return result(rule, report.Error, reason)
}

// Outage is Undecided for a cause that stops many checks, such as "The server exited". Reports
// state it once, at the top, under that name.
func Outage(rule catalogue.Requirement, name, reason, remedy string) report.Result {
	undecided := Undecided(rule, reason)
	undecided.Outage, undecided.Remedy = name, remedy
	return undecided
}

func skip(rule catalogue.Requirement, kind report.SkipKind, reason string) report.Result {
	skipped := result(rule, report.Skip, reason)
	skipped.Skipped = kind
	return skipped
}

func result(rule catalogue.Requirement, status report.Status, reason string) report.Result {
	return report.Result{ID: rule.ID, Level: rule.Level, Status: status, Reason: reason}
}
