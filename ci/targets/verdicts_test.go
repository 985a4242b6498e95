package main

import (
	"testing"

	. "github.com/onsi/gomega"

	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/report"
)

func TestEachVerdictNamesARequirementAndItsEvidence(t *testing.T) {
	g := NewWithT(t)
	_, verdicts, err := load()
	g.Expect(err).NotTo(HaveOccurred())
	for _, v := range verdicts {
		_, known := catalogue.Lookup(v.ID)
		g.Expect(known).To(BeTrue(), v.ID)
		g.Expect(v.Wire).NotTo(BeEmpty(), v.ID)
	}
}

func TestOnlyTheConfirmedVerdictsAreAccepted(t *testing.T) {
	verdicts := []verdict{{ID: "a", Status: report.Fail, Targets: []string{"this"}}, {ID: "b", Status: report.Warn, Targets: []string{"other"}}}
	confirmed := []report.Result{{ID: "a", Status: report.Warn}, {ID: "a", Status: report.Fail}, {ID: "b", Status: report.Pass}}
	g := NewWithT(t)
	g.Expect(compare("this", verdicts, confirmed)).To(Succeed())
	g.Expect(compare("this", verdicts, confirmed[:1])).To(MatchError(ContainSubstring("a: confirmed as fail, got warn")))
	g.Expect(compare("this", verdicts, nil)).To(MatchError(ContainSubstring("got no verdict")))
	for _, status := range []report.Status{report.Warn, report.Fail, report.Error} {
		more := append([]report.Result{{ID: "b", Status: status}}, confirmed...)
		g.Expect(compare("this", verdicts, more)).To(MatchError(ContainSubstring("b: not confirmed")))
	}
}
