package protocol

import (
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/harness/toolschema"
)

func elicitationAnswers(s *suite) {
	s.late("mcp.elicit.refusal", "answers a call whose elicitation was refused", refusedElicitations)
	s.late("mcp.elicit.validated", "does not act on a form that is filled in wrongly", validatedContent)
}

func refusedElicitations(p *probe) {
	var found findings
	judged := false
	dialogs := p.needDialogs("sent an elicitation", func(d dialog) bool { return d.asks(elicitMethod) })
	for _, d := range dialogs {
		switch timedOut := errors.Is(d.err, wire.ErrTimeout); {
		case !d.named && (timedOut || errors.Is(d.err, mcp.ErrExited)):
			// It was declined. Whether it would respond to consent cannot be tried, so this only warns.
			found.doubt(d.last.Record, "after decline, "+d.String())
			judged = true
		case !timedOut:
			judged = p.refuseInEachWay(d, &found) || judged
		}
	}
	if !judged {
		harness.Inconclusive("no answer to the elicitation led to a response; %s", dialogs[0])
	}
	found.report(p, "a result or an error after the user's refusal")
}

// refuseInEachWay reports whether the tool responds after any answer at all, without which its silence proves nothing.
func (p *probe) refuseInEachWay(control dialog, found *findings) (responds bool) {
	ways := map[string]responder{"decline": declining, "cancel": dismissing}
	if !p.revision.Modern() {
		ways["an error"] = unable
	}
	responds = control.answered()
	unanswered := map[string]dialog{}
	for _, way := range slices.Sorted(maps.Keys(ways)) {
		d := p.converse(p.capable(), control.invocation, ways[way])
		if responds = responds || d.answered(); !d.answered() && d.asks(elicitMethod) {
			unanswered[way] = d
		}
		if errors.Is(d.err, wire.ErrTimeout) {
			break
		}
	}
	for _, way := range slices.Sorted(maps.Keys(unanswered)) {
		switch d := unanswered[way]; {
		case !responds:
		case p.revision.Modern():
			found.breach(d.last.Record, "after "+way+", "+d.String())
		default:
			// Only 2026-07-28 demands it in so many words.
			found.doubt(d.last.Record, "after "+way+", "+d.String())
		}
	}
	return responds
}

func isForm(m mcp.Message) bool { return m.Method == elicitMethod && !isURLMode(m.Params) }

// complaint matches a result that refuses in words, without isError.
var complaint = regexp.MustCompile(`(?i)invalid|not valid|validation|error|fail|must be|does not match`)

func validatedContent(p *probe) {
	control := p.needDialogs("sent a form", func(d dialog) bool { return slices.ContainsFunc(d.asked, isForm) })[0]
	if !control.named {
		harness.Untested(nameFor(harness.Asking), "the forms of a tool that was not named are declined")
	}
	form := control.asked[slices.IndexFunc(control.asked, isForm)]
	spoilt, canSpoil := spoilForm(form.Param("requestedSchema"))
	if !canSpoil {
		harness.Skipf("the form of %s takes any text", control.tool.Name)
	}
	control.last.Record.Cite(p.ctx)
	if wire.MarkControl(p.ctx); !toolSucceeded(control.last) {
		harness.Untested("", "the tool refuses a form with made-up values; %s", control)
	}
	declined := p.converse(p.capable(), control.invocation, declining)
	given := 0
	d := p.converse(p.capable(), control.invocation, eliciting(func(asked mcp.Message) (mcp.Object, *mcp.Error) {
		if given++; given > 1 || !sameJSON(asked.Param("requestedSchema"), form.Param("requestedSchema")) {
			return declining(asked)
		}
		return mcp.Object{"action": "accept", "content": spoilt.Arguments}, nil
	}))
	result, afterDecline := toolResult(d.last.Result), toolResult(declined.last.Result)
	switch {
	case !d.answered() || given == 0:
		harness.Inconclusive("with %s, %s", spoilt.How, d)
	case given == 1 && toolSucceeded(d.last) && result.Text() != afterDecline.Text() && !complaint.MatchString(result.Text()):
		p.broken(d.last, "a refusal of a form with "+spoilt.How, d.String())
	}
}

// spoilForm returns content that breaks the schema, though a client may send it, and no library coerces it.
func spoilForm(schema jsontext.Value) (spoilt toolschema.Spoilt, found bool) {
	fits := func(content mcp.Object) bool {
		err := toolschema.Validate(schema, harness.Must(json.Marshal(content)))
		return err == nil || errors.Is(err, toolschema.ErrUndecided)
	}
	content := toolschema.Arguments(schema)
	if !fits(content) {
		harness.Untested("", "no values were found that fit the form")
	}
	for _, item := range shape.Items(shape.Member(schema, "required")) {
		name := shape.Text(item)
		if changed := withMember(content, name, "mcpconform"); !fits(changed) {
			return toolschema.Spoilt{How: "a word that does not fit " + quoted(name), Arguments: changed}, true
		}
		if shape.Member(schema, "properties", name, "default") == nil && !found {
			spoilt, found = toolschema.Spoilt{How: "no " + quoted(name), Arguments: withoutMember(content, name)}, true
		}
	}
	for name := range shape.Members(shape.Member(schema, "properties")) {
		if changed := withMember(content, name, "mcpconform"); !found && !fits(changed) {
			return toolschema.Spoilt{How: "a word that does not fit " + quoted(name), Arguments: changed}, true
		}
	}
	return spoilt, found
}
