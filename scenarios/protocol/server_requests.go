package protocol

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/shape"
)

func serverRequests(s *suite) {
	s.watch("mcp.rpc.server-ids", "gives each of its requests an id of its own", serverIDs, callWithCapabilities)
	s.watch("mcp.capability.respected", "asks only for what the client declared", respectedCapabilities, callWithoutCapabilities)
}

// inputRequest is a request to the client: on a stream, or in the inputRequests of a result or a task.
type inputRequest struct {
	mcp.Message
	event *mcp.Event
}

// inputRequests returns the requests with one of the methods.
func (t traffic) inputRequests(methods ...string) []inputRequest {
	var found []inputRequest
	for _, event := range t.ordinary().fromServer() {
		requests := map[string]mcp.Message{"": event.Message}
		if event.Revision.Modern() {
			requests = inputRequestsOf(event.Result)
		}
		for _, key := range slices.Sorted(maps.Keys(requests)) {
			if slices.Contains(methods, requests[key].Method) {
				found = append(found, inputRequest{requests[key], event})
			}
		}
	}
	return found
}

func (t traffic) allInputRequests() []inputRequest {
	return t.inputRequests(elicitMethod, sampleMethod, rootsMethod)
}

// capabilityFor returns the capability that a client must declare to be sent the method.
func capabilityFor(method string) string {
	capability, _, _ := strings.Cut(method, "/")
	return capability
}

// declared returns what the client had declared for this kind of request, or nil.
func (r inputRequest) declared(path ...string) jsontext.Value {
	return shape.Member(shape.Member(r.event.Capabilities, capabilityFor(r.Method)), path...)
}

// undeclared is false where the log does not show what the client declared.
func (r inputRequest) undeclared() bool { return r.event.Capabilities != nil && r.declared() == nil }

// origin names the request in a finding, with the call that it belongs to if that is known.
func (r inputRequest) origin() string {
	if call := r.event.Request; call != nil && shape.Text(call.Params, "name") != "" {
		return r.Method + " from " + quoted(shape.Text(call.Params, "name"))
	}
	return r.Method
}

func quietUntilInitialized(p *probe) {
	connection := p.capable().Connection()
	for _, event := range p.traffic().where(func(e *mcp.Event) bool { return e.Connection == connection }) {
		switch {
		case event.From == mcp.FromClient && event.Method == "notifications/initialized":
			return
		case event.From == mcp.FromServer && p.isServerRequest(event.Message) && event.Method != "ping":
			p.brokenAt(event, "no request but ping until notifications/initialized", event.Method)
		}
		event.Record.Cite(p.ctx)
	}
	harness.Untested("", "the run had more messages than are kept")
}

func serverIDs(p *probe, log traffic) (seen int) {
	var found findings
	// used has an entry for each connection with a session or a process.
	used := map[int]map[string]*mcp.Event{}
	for _, event := range log.fromServer() {
		if event.Request != nil && event.Request.Method == "initialize" && event.IsResponse() {
			if delete(used, event.Connection); event.Stream == nil || event.Stream.Header.Get(mcp.HeaderSession) != "" {
				used[event.Connection] = map[string]*mcp.Event{}
			}
		}
		if !shape.ServerRequest.Has(p.revision, event.Method) {
			continue
		}
		seen++
		id, session := typed(event.ID), used[event.Connection]
		switch {
		case event.ID == nil:
			found.breach(event.Record, event.Method+" without an id")
		case event.ID.Kind() != '"' && (event.ID.Kind() != '0' || strings.Contains(id, ".")):
			found.breach(event.Record, fmt.Sprintf("%s with the id %s", event.Method, id))
		case session == nil:
		case session[id] == nil:
			session[id] = event
		case !redelivered(session[id], event):
			found.breach(event.Record, fmt.Sprintf("%s with the id %s, which the session has had before", event.Method, id))
		}
	}
	found.report(p, "a string or an integer as id, once in a session")
	return seen
}

// redelivered reports whether a GET stream repeats a message, which the rules on streams judge.
func redelivered(earlier, later *mcp.Event) bool {
	if later.Stream == nil || later.Stream == earlier.Stream || !sameJSON(earlier.Raw, later.Raw) {
		return false
	}
	return onGET(earlier) || onGET(later)
}

// callWithoutCapabilities calls the asking tool as the shared client, which declares nothing and has called the others.
func callWithoutCapabilities(p *probe) {
	for _, d := range p.dialogsWhere(func(d dialog) bool { return d.named }) {
		memo(p, "asking tool without capabilities", func() bool {
			client := p.door.Shared(p.ctx, p.revision)
			_, err := p.tolerant(client.Send(p.ctx, p.toolRequest(client, d.tool, d.arguments)))
			return err == nil
		})
	}
}

func respectedCapabilities(p *probe, log traffic) int {
	var found findings
	requests := log.allInputRequests()
	for _, request := range requests {
		got := request.origin() + ", to a client without " + capabilityFor(request.Method)
		switch {
		case !request.undeclared():
		case p.revision == mcp.Rev20250326:
			found.doubt(request.event.Record, got)
		default:
			found.breach(request.event.Record, got)
		}
	}
	found.report(p, "only requests for which the client declared the capability")
	return len(requests)
}

// skipIfIgnored ends a scenario about a part of a capability if another rule has found the whole to be ignored.
func (p *probe) skipIfIgnored(method string) {
	if slices.ContainsFunc(p.traffic().inputRequests(method), inputRequest.undeclared) {
		harness.Untested("", "the server sends %s even to a client without %s, which is a finding of its own", method, capabilityFor(method))
	}
}

// callAgainDeclaring repeats the calls that made such a request, with one capability changed.
func (p *probe) callAgainDeclaring(name, capability string, value mcp.Object, asked func(mcp.Message) bool) {
	memo(p, "calls declaring "+name, func() bool {
		capabilities := withMember(allCapabilities(p.revision), capability, value)
		for _, d := range p.dialogsWhere(func(d dialog) bool { return slices.ContainsFunc(d.asked, asked) }) {
			p.converse(p.declaring(name, capabilities), d.invocation, declining)
		}
		return true
	})
}
