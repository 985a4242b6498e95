package protocol

import (
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/shape"
	"example.com/mcpconform/scenarios/internal/syntax"
)

const codeURLRequired = -32042

func elicitationURLs(s *suite) {
	s.watch("mcp.elicit.url", "sends valid URLs", validURLs, callWithCapabilities)
	s.watch("mcp.elicit.url-private", "puts nothing private into a URL", privateURLs, callWithCapabilities)
	s.watch("mcp.elicit.complete", "reports a completion only to the client that was asked", completionNotices, callWithCapabilities)
	s.watch("mcp.elicit.required-error", "lists the URLs in error -32042", urlRequiredErrors, callWithCapabilities)
}

func (t traffic) urlRequired() traffic {
	return t.ordinary().fromServer().where(func(e *mcp.Event) bool {
		return e.Revision == mcp.Rev20251125 && e.Error != nil && e.Error.Code == codeURLRequired
	})
}

// urlElicitations returns the requests in URL mode, and the entries of error -32042.
func (t traffic) urlElicitations() []inputRequest {
	requests := t.inputRequests(elicitMethod)
	for _, event := range t.urlRequired() {
		for _, params := range shape.Items(shape.Member(event.Error.Data, "elicitations")) {
			requests = append(requests, inputRequest{mcp.Message{Method: fmt.Sprint("error ", codeURLRequired), Params: params}, event})
		}
	}
	return slices.DeleteFunc(requests, func(r inputRequest) bool { return !isURLMode(r.Params) })
}

// ownURL returns the URL unless it came from the arguments of the call, for which the server is not to blame.
func (r inputRequest) ownURL() (address string, own bool) {
	address = shape.Text(r.Params, "url")
	if call := r.event.Request; call != nil {
		for _, argument := range shape.Members(call.Param("arguments")) {
			if address != "" && shape.Text(argument) == address {
				return "", false
			}
		}
	}
	return address, r.Param("url").Kind() == '"'
}

func validURLs(p *probe, log traffic) int {
	var found findings
	requests := log.urlElicitations()
	addresses := map[string]string{}
	for _, request := range requests {
		record := request.event.Record
		faults := slices.DeleteFunc(shape.Params(p.revision, request.Method, request.Params), func(fault string) bool {
			return !faultOfURL.MatchString(fault)
		})
		found.breach(record, prefixed(request.origin(), faults)...)
		address, own := request.ownURL()
		if !own {
			continue
		}
		found.syntax(record, request.origin()+": the url", syntax.URI(address))
		if parsed, err := url.Parse(address); err == nil && parsed.Scheme == "http" && !inDevelopment(parsed.Hostname()) {
			found.doubt(record, request.origin()+": a url without TLS")
		}
		if id := shape.Text(request.Params, "elicitationId"); id != "" && !p.revision.Modern() {
			if earlier, known := addresses[id]; known && earlier != address {
				found.doubt(record, request.origin()+": the elicitationId of another url")
			}
			addresses[id] = address
		}
	}
	found.report(p, "a valid HTTPS url, and in 2025-11-25 an elicitationId of its own")
	return len(requests)
}

// inDevelopment reports whether a host cannot be on the public web.
func inDevelopment(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsPrivate() || address.IsUnspecified()
	}
	dot := strings.LastIndex(host, ".")
	return dot < 0 || slices.Contains([]string{"localhost", "local", "test", "internal"}, strings.ToLower(host[dot+1:]))
}

var (
	mailAddress = regexp.MustCompile(`[\w.+-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}\b`)
	// An OAuth state or request object is often a JWT, and is meant to travel in a URL.
	tokenParameter = regexp.MustCompile(`(?i)[?&#](?:\w*token|jwt|auth\w*)=(eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,})`)
)

func privateURLs(p *probe, log traffic) (seen int) {
	// A shorter token could be in a URL by chance.
	const shortestToken = 12
	token := p.door.Shared(p.ctx, p.revision).Token
	var found findings
	for _, request := range log.urlElicitations() {
		address, own := request.ownURL()
		parsed, err := url.Parse(address)
		if !own || err != nil {
			continue
		}
		seen++
		record, in := request.event.Record, request.origin()+": the url holds "
		text, _ := url.PathUnescape(parsed.RequestURI() + "#" + parsed.EscapedFragment())
		_, hasPassword := parsed.User.Password()
		switch jwt, mail := tokenParameter.FindStringSubmatch(text), mailAddress.FindString(text); {
		case len(token) >= shortestToken && strings.Contains(text, token):
			found.breach(record, in+"the run's own token")
		case hasPassword:
			found.breach(record, in+"a password")
		case jwt != nil:
			wire.Hide(p.ctx, "token", jwt[1])
			found.doubt(record, in+"what looks like a token")
		case mail != "":
			found.doubt(record, in+"what looks like an e-mail address")
		}
	}
	found.report(p, "no credential and no personal data in the url")
	return seen
}

func completionNotices(p *probe, log traffic) int {
	given := map[scoped]bool{}
	for _, request := range log.urlElicitations() {
		given[scoped{request.event.Connection, shape.Text(request.Params, "elicitationId")}] = true
	}
	var found findings
	notices := log.fromServer("notifications/elicitation/complete")
	for _, notice := range notices {
		if id := shape.Text(notice.Params, "elicitationId"); id != "" && !given[scoped{notice.Connection, id}] {
			found.breach(notice.Record, "the elicitationId "+quoted(id)+", which this client was never given")
		}
	}
	found.report(p, "the elicitationId of a request to the same client")
	return len(notices)
}

func urlRequiredErrors(p *probe, log traffic) int {
	var found findings
	refusals := log.urlRequired()
	for _, event := range refusals {
		listed := false
		for i, entry := range shape.Items(shape.Member(event.Error.Data, "elicitations")) {
			listed = true
			found.breach(event.Record, shape.Definition(p.revision, "ElicitRequestURLParams", fmt.Sprintf("data.elicitations[%d]", i), entry)...)
		}
		if !listed {
			found.breach(event.Record, "no data.elicitations")
		}
	}
	found.report(p, "data.elicitations, each in URL mode and with an elicitationId")
	return len(refusals)
}
