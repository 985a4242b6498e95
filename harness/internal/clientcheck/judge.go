package clientcheck

import (
	"maps"
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/catalogue"
	"example.com/mcpconform/harness/internal/verdict"
	"example.com/mcpconform/harness/report"
)

// Verdict is what a conversation shows about one requirement in one revision. It is not redacted.
type Verdict struct {
	report.Result
	// Numbers are those of the exchanges that it rests on.
	Numbers []int
}

// Graver reports whether status a outranks b, where two findings on one requirement meet.
func Graver(a, b report.Status) bool {
	order := []report.Status{report.Skip, report.Pass, report.Error, report.Warn, report.Fail}
	return slices.Index(order, a) > slices.Index(order, b)
}

// IsBroken reports whether a status is a failure or a warning.
func IsBroken(status report.Status) bool { return status == report.Fail || status == report.Warn }

// judge gathers the findings of one check, and keeps the gravest in each revision. A finding cites
// its exchanges, and belongs to the revision of the first.
type judge struct {
	*history
	rule     catalogue.Requirement
	verdicts map[mcp.Revision]Verdict
	// doubted means that a skip stands in the way of any pass.
	doubted bool
}

// pass is for a client that was seen to do the right thing.
func (j *judge) pass(cited ...*exchange) { j.find(verdict.Pass(j.rule, ""), cited) }

// refrained is for a client that has not done the wrong thing. That proves nothing if it was
// stopped, and holds only for the time being while it is running.
func (j *judge) refrained(cited ...*exchange) {
	switch {
	case j.Whole:
		j.pass(cited...)
	case !j.Stopped:
		j.find(verdict.Pass(j.rule, "so far, the client has not gone on"), cited)
	}
}

// broken fails a requirement that binds, and warns of any other.
func (j *judge) broken(want, got string, cited ...*exchange) {
	j.find(verdict.Broken(j.rule, finding(want, got)), cited)
}

// warn records a doubt that is no failure even under a MUST.
func (j *judge) warn(want, got string, cited ...*exchange) {
	j.find(verdict.Warning(j.rule, finding(want, got)), cited)
}

// expect passes if ok, and is broken otherwise.
func (j *judge) expect(ok bool, want, got string, cited ...*exchange) {
	if ok {
		j.pass(cited...)
	} else {
		j.broken(want, got, cited...)
	}
}

// skip says why these exchanges give no verdict. Any other finding outranks it.
func (j *judge) skip(why Skip, cited ...*exchange) { j.find(why(j.rule), cited) }

// doubt is for exchanges that may break the rule, and that no pass elsewhere makes up for.
func (j *judge) doubt(reason string, cited ...*exchange) {
	if !slices.ContainsFunc(cited, func(e *exchange) bool { return e.Number > j.Cleared }) {
		return
	}
	j.doubted = true
	maps.DeleteFunc(j.verdicts, func(_ mcp.Revision, found Verdict) bool { return found.Status == report.Pass })
	j.skip(inconclusive(reason), cited...)
}

func finding(want, got string) verdict.Finding {
	return verdict.Finding{Want: want, Got: wire.Excerpt(got, 300)}
}

// find leaves out a nil among the cited. With none left, it cites the whole conversation.
func (j *judge) find(result report.Result, cited exchanges) {
	revision := j.Revision
	if cited = cited.where(func(e *exchange) bool { return e != nil }); len(cited) > 0 {
		revision = cited[0].revision
	} else {
		cited = slices.Clone(j.exchanges)
	}
	slices.SortFunc(cited, func(a, b *exchange) int { return a.Number - b.Number })
	if len(cited) > 0 && cited[len(cited)-1].Number <= j.Cleared {
		return
	}
	if known, found := j.verdicts[revision]; found && !Graver(result.Status, known.Status) {
		return
	}
	if j.doubted && result.Status == report.Pass {
		return
	}
	found := Verdict{Result: result}
	found.Revision = string(revision)
	for _, e := range slices.CompactFunc(cited, func(a, b *exchange) bool { return a.Number == b.Number }) {
		found.Numbers, found.Exchanges = append(found.Numbers, e.Number), append(found.Exchanges, e.shown())
	}
	j.verdicts[revision] = found
}
