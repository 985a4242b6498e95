package protocol

import (
	"strings"

	"github.com/onsi/ginkgo/v2"

	"example.com/mcpconform/harness"
)

// projectTopics hold a server to its own project file. They come first, and the snapshot before the
// cases, so that no tool has yet changed what the server offers.
func projectTopics() []func(*suite) { return []func(*suite){snapshot, cases} }

func snapshot(s *suite) {
	project := s.target.Project
	if project.SnapshotRevision == "" {
		return
	}
	ginkgo.It("keeps what its snapshot offers", harness.Checks("project.snapshot"), func(ctx ginkgo.SpecContext) {
		p := &probe{suite: s, ctx: ctx, revision: project.SnapshotRevision}
		p.requireSpoken()
		changes, err := project.Compare(ctx, s.door.Shared(ctx, p.revision))
		undecidedIf(err)
		switch {
		case changes.Breaking != nil:
			harness.Broken("no breaking change", manyLines(append(changes.Breaking, prefixed("not classified", changes.Unclassified)...)))
		case changes.Unclassified != nil:
			harness.Warn("only changes that can be classified", manyLines(changes.Unclassified))
		case changes.Harmless != nil:
			harness.Note("the snapshot lacks %d harmless changes, such as %s", len(changes.Harmless), changes.Harmless[0])
		}
	})
}

func cases(s *suite) {
	for i, c := range s.target.Project.Cases {
		labels := harness.Checks("project.case")
		if c.Revision != "" {
			labels = append(labels, harness.In(c.Revision)...)
		}
		ginkgo.It(c.Name, labels, func(ctx ginkgo.SpecContext) {
			p := &probe{suite: s, ctx: ctx}
			p.revision = p.revisionOf(c)
			p.requireSpoken()
			answer := p.caseAnswer(i)
			for _, reply := range answer.replies {
				reply.Record.Cite(ctx)
			}
			undecidedIf(answer.err)
			if want, got := answer.mismatch(c); want != "" {
				harness.Broken(want, got)
			}
			harness.Note("in %s", p.revision)
		})
	}
}

// requireSpoken breaks where a rule of the standards would be skipped: the user asked for this revision.
func (p *probe) requireSpoken() {
	if !p.door.Speaks(p.ctx, p.revision) {
		for _, revision := range (harness.Project{}).Preferred() {
			if p.door.Speaks(p.ctx, revision) {
				p.door.Greeting(p.ctx, p.revision)
				harness.Broken("a server that speaks "+string(p.revision), "one that declines it")
			}
		}
	}
	p.door.Shared(p.ctx, p.revision)
}

// undecidedIf ends the scenario as an error where Try might skip it. A run must not pass without what the user asked for.
func undecidedIf(err error) {
	if err != nil {
		harness.Try(opaqueError{err})
	}
}

// opaqueError hides what kind of error it is.
type opaqueError struct{ error }

// manyLines keeps more of a list than firstFew, since every line is something to mend.
func manyLines(lines []string) string {
	const shown = 40
	if len(lines) <= shown {
		return strings.Join(lines, "\n")
	}
	return strings.Join(lines[:shown], "\n") + "\nand more"
}
