package harness_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/report"
)

// A requirement of each strength.
const (
	must     = "mcp.ping"
	should   = "mcp.tools.bad-cursor"
	advisory = "oauth.revoke.owner"
	promise  = "obop.limit.body"
)

func run(t *testing.T, suite harness.Suite) []report.Result {
	suite.Target, suite.Log = &harness.Target{}, &wire.Log{}
	results, err := suite.Run(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return results
}

func scenario(id string, body func(ginkgo.SpecContext), labels ...string) {
	ginkgo.It("title", harness.Checks(id), harness.In(mcp.Rev20251125), ginkgo.Labels(labels), body)
}

func TestVerdicts(t *testing.T) {
	broken := func() { harness.Broken("one", 2) }
	tests := []struct {
		id   string
		body func()
		want string
	}{
		{must, func() {}, "pass: "},
		{must, func() { harness.Note("a"); harness.Note("a"); harness.Note("b") }, "pass: a; b"},
		{must, broken, "fail: want one, got 2"},
		{promise, broken, "fail: want one, got 2"},
		{should, broken, "warn: want one, got 2"},
		{advisory, broken, "warn: want one, got 2"},
		{must, func() { Expect(2).To(Equal(1), "the count") }, "fail: want the count: to equal 1, got 2"},
		{must, func() { Expect(&wire.Response{Status: 200}).To(harness.HaveStatus(400, 401)) }, "fail: want status 400 or 401, got 200 without a body"},
		{must, func() { harness.Warn("one", 2) }, "warn: want one, got 2"},
		{must, func() { harness.Warn("three", 4); broken() }, "fail: want one, got 2"},
		{must, func() { harness.Warn("one", 2); harness.Skipf("no more") }, "warn: want one, got 2"},
		{must, func() { harness.Skipf("no tools") }, "skip: no tools"},
		{must, func() { harness.Try(wire.ErrThrottled) }, "skip: inconclusive: the server is rate limiting (429)"},
		{must, func() { harness.Try(errors.ErrUnsupported) }, "skip: unsupported operation"},
		{must, func() { harness.Try(errors.New("connection refused")) }, "error: connection refused"},
		{should, func() { harness.Warn("one", 2); harness.Try(errors.New("connection refused")) }, "error: connection refused"},
		{must, func() { panic("a bug") }, "error: the scenario panicked at "},
	}
	results := run(t, harness.Suite{Register: func() {
		for _, test := range tests {
			scenario(test.id, func(ginkgo.SpecContext) { test.body() })
		}
	}})
	g := NewWithT(t)
	g.Expect(results).To(HaveLen(len(tests)))
	for i, test := range tests {
		g.Expect(fmt.Sprint(results[i].Status, ": ", results[i].Reason)).To(HavePrefix(test.want))
	}
}

func TestEachEndingKeepsItsKindAndItsParts(t *testing.T) {
	const tricky = "Expected\nwant: a\ngot: b"
	tests := []struct {
		id   string
		body func()
		want report.Result
	}{
		{must, func() { harness.Broken(tricky, tricky) }, report.Result{Status: report.Fail, Want: tricky, Got: tricky}},
		{must, func() { harness.Skipf("inconclusive: in words only") }, report.Result{Status: report.Skip, Skipped: report.NotApplicable}},
		{must, func() { harness.Undeclared("tools") }, report.Result{Status: report.Skip, Skipped: report.NotApplicable, Undeclared: "tools"}},
		{must, func() { harness.Untested("ask", "no") }, report.Result{Status: report.Skip, Skipped: report.NotTested, Remedy: "ask"}},
		{must, func() { harness.Try(errors.ErrUnsupported) }, report.Result{Status: report.Skip, Skipped: report.NotTested}},
		{must, func() { harness.Try(wire.ErrThrottled) }, report.Result{Status: report.Skip, Skipped: report.Inconclusive}},
		{"mcp.rpc.batch-refused", func() { harness.Note("served") }, report.Result{Status: report.Skip, Skipped: report.Noted}},
		{must, func() {
			ginkgo.DeferCleanup(func() { harness.Try(errors.New("a clean-up went wrong")) })
			Expect(2).To(Equal(1))
		}, report.Result{Status: report.Fail, Want: "to equal 1", Got: "2"}},
	}
	for i, got := range run(t, harness.Suite{Register: func() {
		for _, test := range tests {
			scenario(test.id, func(ginkgo.SpecContext) { test.body() })
		}
	}}) {
		parts := report.Result{Status: got.Status, Skipped: got.Skipped, Want: got.Want, Got: got.Got, Remedy: got.Remedy, Undeclared: got.Undeclared}
		NewWithT(t).Expect(parts).To(Equal(tests[i].want))
	}
}

func TestASkippedBrowserScenarioFailsInCI(t *testing.T) {
	for ci, want := range map[string]report.Status{"": report.Skip, "true": report.Fail} {
		t.Setenv("CI", ci)
		NewWithT(t).Expect(run(t, harness.Suite{Register: func() {
			scenario(promise, func(ginkgo.SpecContext) { harness.Skipf("no Chromium") }, harness.Browser()...)
		}})).To(ConsistOf(HaveField("Status", want)))
	}
}

func TestOnlyWhatIsSelectedRuns(t *testing.T) {
	var ran []string
	results := run(t, harness.Suite{Only: []string{"mcp.tools"}, Revisions: []mcp.Revision{mcp.Rev20250618}, Register: func() {
		for _, id := range []string{must, should} {
			harness.Each(id, "title", func(_ ginkgo.SpecContext, revision mcp.Revision) { ran = append(ran, id+" "+string(revision)) })
		}
	}})
	g := NewWithT(t)
	g.Expect(ran).To(ConsistOf(should + " 2025-06-18"))
	g.Expect(results).To(HaveLen(1))
}

func TestTheRunGivesUpAfterFourScenariosWithoutAnAnswer(t *testing.T) {
	ran := 0
	results := run(t, harness.Suite{Register: func() {
		for range 5 {
			for _, limit := range []error{wire.ErrTimeout, wire.ErrTooLarge} {
				scenario(must, func(ctx ginkgo.SpecContext) {
					ran++
					wire.Record(ctx, wire.Exchange{Method: wire.Stdio}).Fail(limit)
					harness.Try(limit)
				})
			}
		}
	}})
	g := NewWithT(t)
	g.Expect(ran).To(Equal(4))
	g.Expect(results).To(And(HaveLen(10), HaveEach(HaveField("Status", report.Error))))
}

func TestAValueIsHiddenEvenWhereItShowedBeforeItWasKnownToBeSecret(t *testing.T) {
	results := run(t, harness.Suite{Register: func() {
		scenario(must, func(ctx ginkgo.SpecContext) {
			wire.Record(ctx, wire.Exchange{Method: "GET", URL: "/early/Hunter22"})
			harness.Broken("silence", "Hunter22")
		})
		scenario(must, func(ctx ginkgo.SpecContext) {
			wire.Record(ctx, wire.Exchange{Method: "POST", RequestBody: "password=Hunter22"})
		})
	}})
	NewWithT(t).Expect(results[0]).To(And(HaveField("Got", "[password-1]"), HaveField("Exchanges", ConsistOf(HaveField("URL", "/early/[password-1]")))))
}
