package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/extensions/globals"
	"github.com/onsi/ginkgo/v2/formatter"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/format"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// maxTimeouts is how many scenarios may meet the time or size limit before the rest are given up.
const maxTimeouts = 4

// ErrInterrupted means that a signal, or the end of its context, ended the run early.
var ErrInterrupted = errors.New("interrupted")

// Suite is one run of scenarios against a target. Only one may run at a time in a process.
type Suite struct {
	Target *Target
	// Register declares the scenarios.
	Register func()
	// Only and Revisions select scenarios; empty ones select all.
	Only      []string
	Revisions []mcp.Revision
	// Skip holds the ids and prefixes whose scenarios are reported as not tested instead of being run.
	Skip []string
	// SkipBrowser leaves out the scenarios that need Chromium.
	SkipBrowser bool
	// Log records the exchanges. Its Secrets are kept out of the results.
	Log *wire.Log
	// Starting and Progress, if set, are called before and after each scenario.
	Starting, Progress func(done, total int, id string)

	results     []report.Result
	done, total int
	timeouts    int
	// stopped explains the first timeout, and why the rest of the run would go the same way.
	stopped     *outage
	interrupted bool
}

// Run runs the selected scenarios and closes the target. Beside ErrInterrupted, it returns the results so far.
func (s *Suite) Run(ctx context.Context) ([]report.Result, error) {
	ctx = wire.WithLog(ctx, s.Log)
	s.Log.Secrets.Add("token", s.Target.Token)
	suiteConfig, reporterConfig := prepare(s.Register)
	suiteConfig.LabelFilter = s.filter()
	ginkgo.ReportBeforeSuite(func(r ginkgo.Report) { s.total = r.PreRunStats.SpecsThatWillRun })
	ginkgo.BeforeEach(func() { s.admit(ctx) })
	ginkgo.ReportAfterEach(func(spec ginkgo.SpecReport) { s.record(ctx, spec) })
	running := &steps{run: ctx, log: s.Log}
	ginkgo.RunSpecs(quiet{}, "mcpconform", suiteConfig, reporterConfig, ginkgo.AroundNode(running.around))
	running.await(suiteConfig.GracePeriod)
	s.Target.Close(ctx)

	// Redaction comes last, since a later exchange may show that an earlier value was secret.
	s.Log.Take()
	for i := range s.results {
		s.results[i].Redact(&s.Log.Secrets)
	}
	if s.interrupted || ctx.Err() != nil {
		return s.results, ErrInterrupted
	}
	return s.results, nil
}

// Covered lists the requirements that the scenarios check, without running any.
func Covered(register func()) []string {
	suiteConfig, reporterConfig := prepare(register)
	var ids []string
	for _, spec := range ginkgo.PreviewSpecs("mcpconform", suiteConfig, reporterConfig).SpecReports {
		ids = append(ids, labelValues(spec.Labels(), idLabel)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// prepare resets Ginkgo, which is global, and silences its own reporter.
func prepare(register func()) (types.SuiteConfig, types.ReporterConfig) {
	globals.Reset()
	gomega.RegisterFailHandler(ginkgo.Fail)
	formatter.ColorableStdOut = io.Discard
	// A shortened string could show part of a secret, which redaction would miss.
	format.TruncatedDiff, format.UseStringerRepresentation = false, true
	// One container keeps the scenarios in the order of their files.
	ginkgo.Describe("", register)
	suiteConfig := types.NewDefaultSuiteConfig()
	suiteConfig.GracePeriod = 5 * time.Second
	return suiteConfig, types.NewDefaultReporterConfig()
}

type quiet struct{}

func (quiet) Fail() {}

func (s *Suite) filter() string {
	ids := []string{"none"}
	for _, rule := range catalogue.All() {
		if s.selects(rule) {
			ids = append(ids, rule.ID)
		}
	}
	terms := []string{"id: containsAny {" + strings.Join(ids, ",") + "}"}
	for _, revision := range mcp.Revisions() {
		if !s.wants(revision) {
			terms = append(terms, "!"+revisionLabel+string(revision))
		}
	}
	if s.SkipBrowser {
		terms = append(terms, "!"+browserLabel)
	}
	return strings.Join(terms, " && ")
}

func (s *Suite) selects(rule catalogue.Requirement) bool {
	return catalogue.Matches(s.Only, rule.ID) && slices.ContainsFunc(rule.Revisions(), s.wants)
}

func (s *Suite) wants(revision mcp.Revision) bool {
	return len(s.Revisions) == 0 || slices.Contains(s.Revisions, revision)
}

// admit ends a scenario that is not to be run.
func (s *Suite) admit(ctx context.Context) {
	Try(ctx.Err())
	ids := labelValues(ginkgo.CurrentSpecReport().Labels(), idLabel)
	if s.Starting != nil {
		s.Starting(s.done, s.total, ids[0])
	}
	wanted := func(id string) bool { return s.selects(requirement(id)) && !catalogue.Matches(s.Skip, id) }
	if len(s.Skip) > 0 && !slices.ContainsFunc(ids, wanted) {
		Untested("", "left out on request")
	}
	if s.stopped != nil {
		Try(s.stopped)
	}
	if s.timeouts >= maxTimeouts {
		Try(&outage{
			"The server stopped answering", fmt.Sprintf("not run: the server has left %d scenarios without a usable answer", s.timeouts),
			"Read the server's log. If it is only slow, raise the time limit with --timeout.",
		})
	}
}

func (s *Suite) record(ctx context.Context, spec ginkgo.SpecReport) {
	s.interrupted = s.interrupted || spec.State == types.SpecStateInterrupted || ctx.Err() != nil
	if filteredOut := spec.State == types.SpecStateSkipped && spec.Failure.Message == ""; filteredOut || s.interrupted {
		return
	}
	exchanges := s.Log.Take()
	// A scenario that sent nothing only repeats a limit that an earlier one met.
	metLimit := signals[limitMet](spec) != nil
	if metLimit && len(exchanges) > 0 {
		if s.timeouts++; s.timeouts == 1 {
			s.stopped = s.Target.onlyNewestSession(ctx)
		}
	}
	ids := labelValues(spec.Labels(), idLabel)
	for _, id := range ids {
		rule := requirement(id)
		if !s.selects(rule) || slices.Contains(spec.Labels(), preparingLabel) {
			continue
		}
		result, revisions := judge(spec, rule, os.Getenv("CI") != ""), s.standsFor(ctx, spec, rule)
		switch {
		case revisions == nil:
			result, revisions = verdict.NotApplicable(rule, "the server speaks none of the revisions that this applies to"), []string{report.AnyRevision}
		case !metLimit:
			result = s.Target.unlessAway(ctx, rule, result, exchanges)
		case s.stopped != nil:
			result = s.stopped.verdict(rule)
		}
		if ctx.Err() != nil {
			return // What was just asked of the server was cut short.
		}
		result.Scenario, result.Seconds = strings.TrimSpace(spec.FullText()), spec.RunTime.Seconds()
		result.Transport = strings.Join(labelValues(spec.Labels(), transportLabel), "")
		if result.Skipped != report.NotApplicable && result.Skipped != report.NotTested {
			result.Exchanges = exchanges
		}
		for _, result.Revision = range revisions {
			s.results = append(s.results, s.Target.unlessUnreached(rule, result))
		}
	}
	s.Log.Take() // Asking for the server's revisions is no part of the next scenario.
	if s.done++; s.Progress != nil {
		s.Progress(s.done, s.total, ids[0])
	}
}

// standsFor lists the revisions that a scenario's verdict stands for. It is nil if the server speaks none of them.
func (s *Suite) standsFor(ctx context.Context, spec ginkgo.SpecReport, rule catalogue.Requirement) []string {
	revisions := labelValues(spec.Labels(), revisionLabel)
	switch {
	case revisions != nil:
		return revisions
	case rule.Level == catalogue.Promise:
		return []string{report.AnyRevision}
	}
	for _, revision := range rule.Revisions() {
		if s.wants(revision) && !s.Target.Doors()[0].declines(ctx, revision) {
			revisions = append(revisions, string(revision))
		}
	}
	return revisions
}
