package protocol

import (
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

// What is kept of a list, and of one answer, for the rules that go beyond the schema.
const (
	keptEntries = 10_000
	keptSize    = 4 << 20
)

// listKind is one of the four lists that have pages. Its entries are under member, and are known by key.
type listKind struct{ capability, method, member, key string }

var (
	toolsList     = listKind{"tools", "tools/list", "tools", "name"}
	resourcesList = listKind{"resources", "resources/list", "resources", "uri"}
	templatesList = listKind{"resources", "resources/templates/list", "resourceTemplates", "uriTemplate"}
	promptsList   = listKind{"prompts", "prompts/list", "prompts", "name"}
	allLists      = []listKind{toolsList, resourcesList, templatesList, promptsList}
)

// answer is the reply to an ordinary request, with its faults against the schema.
type answer struct {
	*mcp.Reply
	method string
	// subject is what was asked for, such as a URI.
	subject string
	params  mcp.Object
	faults  []string
	// lost is why there is no reply: a limit was met, or the request took the process or the connection down.
	lost error
}

func (a answer) String() string {
	if a.lost != nil {
		return "no answer: " + a.lost.Error()
	}
	return a.Reply.String()
}

func (a answer) beyondLimits() bool {
	return errors.Is(a.lost, wire.ErrTimeout) || errors.Is(a.lost, wire.ErrTooLarge)
}

// failed reports whether the server is to blame for giving no result.
func (a answer) failed() bool { return !served(a.Reply) && !denied(a.Reply) && !a.beyondLimits() }

// unanswered stands for a request that got no reply. It ends the scenario unless the server still serves others.
func (p *probe) unanswered(method string, q question, err error) answer {
	a := answer{Reply: &mcp.Reply{}, method: method, subject: q.subject, params: q.params, lost: err}
	switch {
	case errors.Is(err, wire.ErrThrottled), p.ctx.Err() != nil:
		harness.Try(err)
	case !a.beyondLimits():
		p.stillServing()
	}
	return a
}

// keep judges a reply, and lets go of the bulk of one that is too large to keep for the whole run.
func (p *probe) keep(method, subject string, params mcp.Object, reply *mcp.Reply) answer {
	kept := answer{Reply: reply, method: method, subject: subject, params: params}
	if served(reply) {
		kept.faults = p.schemaFaults(method, reply.Result)
	}
	if served(reply) && len(reply.Result) > keptSize {
		outline := map[string]jsontext.Value{}
		for _, name := range []string{"_meta", "resultType", "nextCursor", "ttlMs", "cacheScope"} {
			if member := shape.Member(reply.Result, name); member != nil && len(member) < keptSize/100 {
				outline[name] = member
			}
		}
		result := harness.Must(json.Marshal(outline, wire.Lenient))
		kept.Reply = &mcp.Reply{Message: mcp.Message{Raw: result, Result: result}, Status: reply.Status, Record: reply.Record}
	}
	return kept
}

// completed reports whether a reply is a result that does not ask for more input.
func completed(reply *mcp.Reply) bool {
	return served(reply) && slices.Contains([]string{"", "complete"}, shape.Text(reply.Result, "resultType"))
}

// completedOf returns the answers that are complete results, and cites them.
func (p *probe) completedOf(answers []answer) []answer {
	answers = slices.DeleteFunc(slices.Clone(answers), func(a answer) bool { return !completed(a.Reply) })
	for _, a := range answers {
		a.Record.Cite(p.ctx)
	}
	return answers
}

// unimplemented reports whether the server knows the method of the answers for none of them.
func unimplemented(answers []answer) bool {
	return len(answers) > 0 && !slices.ContainsFunc(answers, func(a answer) bool { return !hasCode(a.Reply, mcp.CodeMethodNotFound) })
}

// skipIfUnimplemented leaves a method that is missing altogether to the rule with that id.
func skipIfUnimplemented(answers []answer, id string) {
	if unimplemented(answers) {
		harness.Untested("", "the server lacks %s; see %s", answers[0].method, id)
	}
}

// requireWithinLimits ends the scenario as inconclusive if an answer was too slow or too large.
func requireWithinLimits(answers []answer) {
	if i := slices.IndexFunc(answers, answer.beyondLimits); i >= 0 {
		harness.Inconclusive("%s got %s", quoted(answers[i].subject), answers[i])
	}
}

// shapeFindings gathers the faults of answers against the schema.
func shapeFindings(answers []answer) *findings {
	var found findings
	for _, a := range answers {
		found.breach(a.Record, prefixed(a.subject, a.faults)...)
	}
	return &found
}

// listing is the pages of one list, and its first entries.
type listing struct {
	pages   []answer
	entries []listEntry
}

type listEntry struct {
	raw jsontext.Value
	key string
	// page is a place in pages.
	page   int
	record *wire.Entry
}

// listing returns a list as it was first seen. It is empty if the server does not declare it.
func (p *probe) listing(kind listKind) listing {
	if !p.declares(kind.capability) {
		return listing{}
	}
	return memo(p, "listing of "+kind.method, func() listing {
		if kind == toolsList {
			return p.listingOf(kind, p.listed().pages)
		}
		return p.relist(p.door.Shared(p.ctx, p.revision), kind)
	})
}

// relist follows the cursors of a list. If they do not end, mcp.page.ends says so.
func (p *probe) relist(client *mcp.Client, kind listKind) listing {
	pages, err := client.Pages(p.ctx, kind.method)
	if pages == nil {
		return listing{pages: []answer{p.unanswered(kind.method, question{subject: kind.method}, err)}}
	}
	if !errors.Is(err, mcp.ErrCursorCycle) && !errors.Is(err, mcp.ErrTooManyPages) && !errors.Is(err, wire.ErrTooLarge) {
		harness.Try(err)
	}
	return p.listingOf(kind, pages)
}

func (p *probe) listingOf(kind listKind, pages []*mcp.Reply) listing {
	var l listing
	size := 0
	for i, page := range pages {
		l.pages = append(l.pages, p.keep(kind.method, kind.method, nil, page))
		for _, raw := range shape.Items(shape.Member(page.Result, kind.member)) {
			if size += len(raw); size > keptSize || len(l.entries) == keptEntries {
				break
			}
			l.entries = append(l.entries, listEntry{raw.Clone(), shape.Text(raw, kind.key), i, page.Record})
		}
	}
	return l
}

// answered ends the scenario unless the server declares the list and serves its first page.
func (p *probe) answered(kind listKind) listing {
	p.needs(kind.capability)
	l := p.listing(kind)
	if p.completedOf(l.pages) == nil || !l.served() {
		harness.Inconclusive("%s got %s", kind.method, l.pages[0])
	}
	return l
}

// entries is answered for a rule that needs something listed.
func (p *probe) entries(kind listKind) []listEntry {
	entries := p.answered(kind).entries
	if entries == nil {
		harness.Skipf("%s is empty", kind.method)
	}
	return entries
}

func (l listing) served() bool { return l.pages != nil && served(l.pages[0].Reply) }

// whole reports whether every page was served, up to one without a cursor.
func (l listing) whole() bool {
	return l.served() && served(l.pages[len(l.pages)-1].Reply) && shape.Text(l.pages[len(l.pages)-1].Result, "nextCursor") == ""
}

func (l listing) keys() []string {
	keys := make([]string, len(l.entries))
	for i, entry := range l.entries {
		keys[i] = entry.key
	}
	return keys
}

// repeats returns the entries whose key came before: on the same page, or else on an earlier one.
func (l listing) repeats(samePage bool) []listEntry {
	var repeats []listEntry
	pages := map[string]int{}
	for _, entry := range l.entries {
		if page, seen := pages[entry.key]; seen && entry.key != "" && (page == entry.page) == samePage {
			repeats = append(repeats, entry)
		}
		pages[entry.key] = entry.page
	}
	return repeats
}

// undeclaredListing returns the first page of a list that the server does not declare.
func (p *probe) undeclaredListing(kind listKind) listing {
	return memo(p, "undeclared "+kind.method, func() listing {
		return p.listingOf(kind, []*mcp.Reply{p.sendUndeclared(kind.method, nil)})
	})
}

// lacksResources is false for a server that only forgot to declare them, which mcp.resources.capability reports.
func (p *probe) lacksResources() bool {
	return !p.declares("resources") && p.undeclaredListing(resourcesList).entries == nil
}

// listCapability wants a list and its capability to come together.
func (p *probe) listCapability(kind listKind) {
	if !p.declares(kind.capability) {
		if l := p.undeclaredListing(kind); l.entries != nil {
			p.broken(l.pages[0].Reply, "the capability "+kind.capability, kind.capability+" listed without it")
		}
		harness.Undeclared(kind.capability)
	}
	const want = "a list, since the capability is declared"
	switch first := p.listing(kind).pages[0]; {
	case served(first.Reply):
		first.Record.Cite(p.ctx)
	case !first.failed():
		harness.Inconclusive("%s got %s", kind.method, first)
	case p.revision.Modern():
		p.broken(first.Reply, want, first.String())
	default:
		p.warn(first.Reply, want, first.String())
	}
}

// listStable asks the old connection before and after the new one, since the set may change with time.
func (p *probe) listStable(kind listKind) {
	p.answered(kind)
	useFeatures(p)
	shared := p.door.Shared(p.ctx, p.revision)
	before, other, after := p.relist(shared, kind), p.relist(p.elsewhere(), kind), p.relist(shared, kind)
	want := "the same " + kind.member + " on a new connection"
	switch {
	case !before.whole() || !other.whole() || !after.whole():
		harness.Inconclusive("%s could not be read to its end each time", kind.method)
	case sameSet(before.keys(), other.keys()):
	case !sameSet(before.keys(), after.keys()):
		harness.Inconclusive("the %s change from one request to the next", kind.member)
	case !p.overHTTP() && len(p.target.Tools)+len(p.target.Roles) > 0:
		p.warn(other.pages[0].Reply, want, "another set in a new process, which a tool that was named may explain")
	default:
		p.broken(other.pages[0].Reply, want, difference(before.keys(), other.keys())...)
	}
}

// elsewhere returns a client of 2026-07-28 on another TCP connection or process than the shared one.
func (p *probe) elsewhere() *mcp.Client {
	if p.overHTTP() {
		return p.fresh()
	}
	return memo(p, "second process", func() *mcp.Client { return p.door.DialKept(p.ctx, p.revision) })
}

func difference(first, second []string) []string {
	lacking := func(from, in []string) []string {
		return slices.DeleteFunc(slices.Clone(from), func(key string) bool { return slices.Contains(in, key) })
	}
	return append(prefixed("only the first time", lacking(first, second)), prefixed("only the second time", lacking(second, first))...)
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
