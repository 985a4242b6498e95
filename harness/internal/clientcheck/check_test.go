package clientcheck

import (
	"flag"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/ci/manual"
	"example.com/mcpconform/harness/catalogue"
)

//go:generate go test -run TestTheManualListsTheSituations -update

var update = flag.Bool("update", false, "rewrite the situations in docs/situations.md")

func TestEveryRuleOnClientsHasAWholeCheck(t *testing.T) {
	g := NewWithT(t)
	for _, rule := range catalogue.All() {
		if !catalogue.Matches([]string{"client"}, rule.ID) {
			continue
		}
		check := defined[rule.ID]
		g.Expect(check).NotTo(BeNil(), rule.ID+" has no check")
		g.Expect(check.Played()).NotTo(BeEmpty(), rule.ID+" has no situation")
		g.Expect(check.Flaws).NotTo(BeEmpty(), rule.ID+" has no flaw")
		g.Expect(check.Judge != nil || len(check.Situations) == 0).To(BeTrue(), rule.ID+" has no judge")
		for _, situation := range check.Played() {
			g.Expect(slices.ContainsFunc(rule.Revisions(), situation.Covers)).To(BeTrue(), "%s is never played for %s", situation.Name, rule.ID)
		}
	}
}

func TestNamesAreUnique(t *testing.T) {
	var situations, flaws, quirks []string
	for _, situation := range Situations() {
		situations = append(situations, situation.Name)
	}
	for _, check := range All() {
		for _, flaw := range slices.Concat(check.Flaws, check.Variations) {
			flaws = append(flaws, flaw.Name)
		}
	}
	for _, quirk := range Quirks() {
		quirks = append(quirks, quirk.Name)
	}
	for _, names := range [][]string{situations, flaws, quirks} {
		for i, name := range names {
			NewWithT(t).Expect(names[:i]).NotTo(ContainElement(name))
		}
	}
}

func TestTheManualListsTheSituations(t *testing.T) {
	rows, checks := [][]string{{"Situation", "The server", "Tests `client.…`"}}, All()
	for _, situation := range Situations() {
		var tests []string
		for _, check := range checks {
			if check.Tests(situation) {
				tests = append(tests, "`"+strings.TrimPrefix(check.ID, "client.")+"`")
			}
		}
		if tests == nil {
			tests = []string{"whether later ones apply"}
		}
		rows = append(rows, []string{"`" + situation.Name + "`", situation.Summary, strings.Join(tests, ", ")})
	}
	if err := manual.Keep("../../../docs/situations.md", "situations", manual.Table(rows), *update); err != nil {
		t.Fatalf("%v\nrun go generate ./harness/internal/clientcheck", err)
	}
}
