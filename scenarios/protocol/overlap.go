package protocol

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

func overlapping(s *suite) {
	s.each("mcp.rpc.concurrent", "answers three requests that overlap", concurrent)
	s.each("mcp.rpc.isolated", "gives overlapping requests their own answers", isolatedLists)
	if s.servesHTTP() {
		s.late("mcp.rpc.isolated", "keeps two clients' calls with the same id apart", isolatedCalls)
	}
}

// telltales maps methods to a member that only their result has.
var telltales = map[string]string{
	"tools/list": "tools", "prompts/list": "prompts", "resources/list": "resources", "server/discover": "supportedVersions",
}

// overlap is one of several requests that ran at once.
type overlap struct {
	client  *mcp.Client
	request *mcp.Request
	call    *pending
	reply   *mcp.Reply
	err     error
}

// harmlessMethods returns n methods that change nothing, as different from each other as the server allows.
func (p *probe) harmlessMethods(n int) []string {
	methods := []string{"ping"}
	if p.revision.Modern() {
		methods = []string{"server/discover"}
	}
	for _, capability := range []string{"tools", "prompts", "resources"} {
		if p.declares(capability) {
			methods = append(methods, capability+"/list")
		}
	}
	return slices.Repeat(methods, n)[:n]
}

// atOnce sends all the requests before it reads an answer.
func (p *probe) atOnce(requests []overlap) []overlap {
	deadline := time.Now().Add(2 * p.listening().patience())
	for i, o := range requests {
		requests[i].call = p.start(o.client, o.request)
	}
	for i, o := range requests {
		requests[i].reply, requests[i].err = p.waitUntil(deadline, o.call.Wait)
	}
	return requests
}

func (p *probe) threeAtOnce() []overlap {
	client := p.shared()
	var requests []overlap
	for _, method := range p.harmlessMethods(3) {
		requests = append(requests, overlap{client: client, request: client.Request(method, nil)})
	}
	return p.atOnce(requests)
}

// mixedUp returns a request that got the answer to another one, and the method of that.
func mixedUp(requests []overlap) (mine overlap, theirs string, found bool) {
	for _, mine := range requests {
		for _, other := range requests {
			own, foreign := telltales[mine.request.Method], telltales[other.request.Method]
			byContent := foreign != "" && own != foreign &&
				shape.Member(mine.reply.Result, foreign) != nil && shape.Member(mine.reply.Result, own) == nil
			byID := mine.reply.Answers(other.request.ID) && !mine.reply.Answers(mine.request.ID)
			if byContent || byID {
				return mine, other.request.Method, true
			}
		}
	}
	return overlap{}, "", false
}

// servedAlone repeats a request by itself. Only if that is answered in good time, the overlap was the trouble.
func (p *probe) servedAlone(o overlap) (*mcp.Reply, bool) {
	client := o.client
	if !p.overHTTP() {
		client = p.door.Shared(p.ctx, p.revision)
	}
	reply, err := p.waitFor(p.listening().patience()/2, p.start(client, client.Request(o.request.Method, nil)))
	return reply, err == nil && served(reply)
}

func concurrent(p *probe) {
	requests := p.threeAtOnce()
	if _, _, found := mixedUp(requests); found {
		harness.Untested("", "the answers are mixed up; see mcp.rpc.isolated")
	}
	for _, o := range requests {
		if o.err == nil && served(o.reply) {
			continue
		}
		_, ok := p.servedAlone(o)
		// It may only have been slow.
		if late, err := p.waitFor(briefly, o.call); err == nil && served(late) {
			continue
		}
		if ok {
			p.broken(o.reply, "a result for "+o.request.Method+" beside two other requests, as it gets alone", describeEnd(o.reply, o.err))
		}
		if errors.Is(o.err, errPending) || o.request.Method == p.ordinaryMethod() {
			harness.Inconclusive("%s is not served by itself either", o.request.Method)
		}
	}
}

// sharedID is used by two clients at once. Real ones all count from 0 or 1, so theirs collide all the time.
const sharedID = 900_000

// otherClient is a second client that no probe harms.
func (p *probe) otherClient() *mcp.Client { return memo(p, "other client", p.another) }

func isolatedLists(p *probe) {
	p.requireApart(p.threeAtOnce(), "on the same connection")
	if !p.overHTTP() {
		return
	}
	clients := []*mcp.Client{p.door.Shared(p.ctx, p.revision), p.otherClient()}
	var requests []overlap
	for i, method := range p.harmlessMethods(2) {
		request := clients[i].Request(method, nil)
		request.ID = jsontext.Value(fmt.Sprint(sharedID))
		requests = append(requests, overlap{client: clients[i], request: request})
	}
	p.requireApart(p.atOnce(requests), "of another client")
	// Started here, judged late.
	p.twinCalls()
	p.slowCalls()
}

func (p *probe) requireApart(requests []overlap, where string) {
	mine, theirs, found := mixedUp(requests)
	if !found {
		return
	}
	// A server that always answers so has another fault.
	if alone, ok := p.servedAlone(mine); ok && shape.Member(alone.Result, telltales[theirs]) == nil {
		p.broken(mine.reply, "the answer to "+mine.request.Method, fmt.Sprintf("that to a %s %s: %s", theirs, where, mine.reply))
	}
}
