package protocol

import (
	"slices"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

func caching(s *suite) {
	s.each("mcp.cache.fields", "says how long and for whom its lists may be cached", cacheFields)

	s.each("mcp.cache.read", "says how long and for whom a resource may be cached", func(p *probe) {
		var found findings
		for _, read := range p.successfulReads() {
			found.breach(read.Record, prefixed(read.subject, shape.Cache(read.Result))...)
		}
		found.report(p, "ttlMs and cacheScope")
	})

	s.each("mcp.cache.private", "keeps lists that depend on the caller out of shared caches", func(p *probe) {
		p.tools()
		p.privateIfPersonal([]listKind{toolsList}, nil)
	})

	s.each("mcp.cache.read-private", "keeps resources and prompts that depend on the caller out of shared caches", func(p *probe) {
		if !p.declares("prompts") {
			p.needs("resources")
		}
		p.privateIfPersonal([]listKind{resourcesList, templatesList, promptsList}, p.completedOf(p.reads()))
	})

	s.watch("mcp.cache.interim", "gives no caching hints when it asks for input", interimHints, useFeatures)
}

func cacheScope(reply *mcp.Reply) string { return shape.Text(reply.Result, "cacheScope") }

func cacheFields(p *probe) {
	var found findings
	p.door.Shared(p.ctx, p.revision)
	greeting := p.door.Greeting(p.ctx, p.revision)
	found.breach(greeting.Record, prefixed("server/discover", shape.Cache(greeting.Result))...)
	for _, kind := range allLists {
		pages := p.completedOf(p.listing(kind).pages)
		for _, page := range pages {
			found.breach(page.Record, prefixed(kind.method, shape.Cache(page.Result))...)
			if first, scope := cacheScope(pages[0].Reply), cacheScope(page.Reply); scope != first && scope != "" && first != "" {
				found.breach(page.Record, kind.method+": cacheScope "+quoted(first)+", then "+quoted(scope))
			}
		}
	}
	found.report(p, "ttlMs, and one cacheScope on all pages")
}

// privateIfPersonal compares what is marked public with what another caller gets.
func (p *probe) privateIfPersonal(lists []listKind, reads []answer) {
	lists = slices.DeleteFunc(lists, func(kind listKind) bool {
		l := p.listing(kind)
		return !l.served() || cacheScope(l.pages[0].Reply) != "public"
	})
	reads = slices.DeleteFunc(reads, func(read answer) bool {
		return cacheScope(read.Reply) != "public" || shape.Member(read.Result, "contents") == nil
	})
	if len(lists)+len(reads) == 0 {
		return
	}
	mine, other := p.door.Shared(p.ctx, p.revision), p.otherCaller()
	var found findings
	compared := 0
	// What the first caller gets is asked for again before a difference counts, since it may change with time.
	for _, kind := range lists {
		keys, theirs := p.listing(kind).keys(), p.relist(other, kind)
		if !theirs.whole() {
			continue
		}
		if compared++; !sameSet(keys, theirs.keys()) && sameSet(keys, p.relist(mine, kind).keys()) {
			found.breach(theirs.pages[0].Record, kind.method+" is public, but another caller gets other "+kind.member)
		}
	}
	for _, read := range reads {
		again := func(client *mcp.Client) (reply *mcp.Reply, same bool) {
			reply = harness.Must(client.Call(p.ctx, read.method, read.params))
			return reply, sameJSON(shape.Member(read.Result, "contents"), shape.Member(reply.Result, "contents"))
		}
		theirs, same := again(other)
		if !completed(theirs) && (other.Token == "" || theirs.Error == nil) {
			continue
		}
		if compared++; same {
			continue
		}
		if _, constant := again(mine); constant {
			found.breach(theirs.Record, read.subject+" is public, but another caller gets "+theirs.String())
		}
	}
	found.report(p, "cacheScope private for what depends on the caller")
	if compared == 0 {
		harness.Untested("give a second user's token with --other-token-env", "what is marked public is not served to another caller")
	}
}

// otherCaller returns a client with the second user's token. Without one, the other caller is a stranger.
func (p *probe) otherCaller() *mcp.Client {
	if !p.overHTTP() || p.door.Shared(p.ctx, p.revision).Token == "" {
		harness.Skipf("results are public, and the server knows only one caller")
	}
	other := p.door.Dial(p.ctx, p.revision)
	if other.Token = ""; p.target.SignIn != nil {
		other.Token = p.target.SignIn.OtherToken
	}
	return other
}

func interimHints(p *probe, log traffic) (seen int) {
	for _, event := range log.results() {
		if shape.Text(event.Result, "resultType") != mcp.InputRequired {
			continue
		}
		seen++
		for _, hint := range []string{"ttlMs", "cacheScope"} {
			if shape.Member(event.Result, hint) != nil {
				p.brokenAt(event, "input_required without caching hints", event.Request.Method+": it has "+hint)
			}
		}
	}
	return seen
}
