package protocol

import (
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

func paging(s *suite) {
	s.each("mcp.page.bad-cursor", "refuses a cursor that it never issued for resources, templates or prompts", inventedCursors)

	s.each("mcp.page.stable", "gives the same page for the same cursor", func(p *probe) {
		for _, kind := range p.pagedLists() {
			p.stablePage(kind)
		}
	})

	s.each("mcp.page.ends", "comes to the end of each list", func(p *probe) {
		var found findings
		unfinished := slices.DeleteFunc(p.pagedLists(), func(kind listKind) bool { return p.judgeEnd(kind, &found) })
		found.report(p, "cursors that lead to each entry once, and end")
		if len(unfinished) > 0 {
			harness.Inconclusive("%s goes on after %d pages", unfinished[0].method, len(p.listing(unfinished[0]).pages))
		}
	})
}

func inventedCursors(p *probe) {
	if !p.declares("prompts") {
		p.needs("resources")
	}
	var found findings
	tried := false
	for _, kind := range []listKind{resourcesList, templatesList, promptsList} {
		if l := p.listing(kind); l.served() {
			reply := p.refusal(p.after(l.pages[0].Reply), kind.method, mcp.Object{"cursor": "mcpconform-no-such-cursor"})
			if tried = true; !hasCode(reply, mcp.CodeInvalidParams) {
				found.breach(reply.Record, kind.method+" is "+outcome(reply))
			}
		}
	}
	if !tried {
		harness.Inconclusive("no list of resources, templates or prompts is served")
	}
	found.report(p, "error -32602 for an invented cursor")
}

// pagedLists ends the scenario if no list has a second page.
func (p *probe) pagedLists() []listKind {
	paged := slices.DeleteFunc(slices.Clone(allLists), func(kind listKind) bool { return len(p.listing(kind).pages) < 2 })
	if len(paged) == 0 {
		harness.Skipf("no list has a second page")
	}
	return paged
}

// judgeEnd reports whether the list could be judged, which one that is longer than the limits cannot.
func (p *probe) judgeEnd(kind listKind, found *findings) bool {
	l := p.listing(kind)
	last, earlier := l.pages[len(l.pages)-1], l.pages[:len(l.pages)-1]
	last.Record.Cite(p.ctx)
	cursor := shape.Member(last.Result, "nextCursor")
	switch {
	case !served(last.Reply):
		found.breach(last.Record, kind.method+" refuses its own cursor: "+conclusive(kind.method, last.Reply).String())
	case slices.ContainsFunc(earlier, func(page answer) bool { return sameJSON(cursor, shape.Member(page.Result, "nextCursor")) }):
		found.breach(last.Record, kind.method+" comes back to the cursor "+quoted(shape.Text(cursor)))
	case l.repeats(false) != nil:
		// An entry may slip onto the next page while the list changes, but hardly twice.
		for _, entry := range p.relist(p.door.Shared(p.ctx, p.revision), kind).repeats(false) {
			found.breach(entry.record, kind.method+" has "+quoted(entry.key)+" on two pages")
		}
	default:
		return l.whole()
	}
	return true
}

// stablePage takes a new cursor, since one may expire, and reads the first page again before it blames the cursor.
func (p *probe) stablePage(kind listKind) {
	shared := p.door.Shared(p.ctx, p.revision)
	page := func(client *mcp.Client, params mcp.Object) listing {
		return p.listingOf(kind, []*mcp.Reply{harness.Must(client.Send(p.ctx, client.Request(kind.method, params)))})
	}
	first := page(shared, nil)
	cursor := mcp.Object{"cursor": shape.Text(first.pages[0].Result, "nextCursor")}
	second := page(shared, cursor)
	if !first.served() || !second.served() {
		harness.Inconclusive("the second page of %s got %s", kind.method, second.pages[0])
	}
	same := func(client *mcp.Client, when string) {
		again := page(client, cursor)
		want := "the same page of " + kind.method + " for the same cursor" + when
		p.require(again.served(), want, conclusive(kind.method, again.pages[0].Reply))
		if sameSet(second.keys(), again.keys()) {
			return
		}
		if !sameSet(p.listing(kind).keys(), p.relist(shared, kind).keys()) {
			harness.Inconclusive("the %s change during the run", kind.member)
		}
		p.broken(again.pages[0].Reply, want, difference(second.keys(), again.keys())...)
	}
	same(shared, "")
	if p.revision.Modern() {
		same(p.elsewhere(), " on a new connection")
	}
}
