package authorization

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
)

func compatDiscovery(s *suite) {
	s.once("compat.oauth.probe", "challenges the probes of Codex and Gemini CLI", func(p *probe) {
		if p.guarded(); p.door().Status != http.StatusUnauthorized {
			harness.Untested("mend what oauth.rs.challenge reports", "the server challenges no request")
		}
		p.expectChallenge("Codex", http.MethodGet, http.Header{"Accept": {"*/*"}, mcp.HeaderVersion: {"2024-11-05"}})
		p.expectChallenge("Gemini CLI", http.MethodHead, nil)
		p.stillAdmits()
	})

	s.once("compat.oauth.well-known", "has its resource metadata where clients look unprompted", func(p *probe) {
		p.fetchResourceMetadata()
		addresses := oauth.ResourceMetadataURLs(p.target.URL)
		if p.firstMetadata(addresses) == nil {
			p.stillPublishes()
			harness.Broken("a document at "+addresses[0]+", where `claude mcp login` starts", "none")
		}
		root := addresses[len(addresses)-1:]
		if p.door().Challenge().ResourceMetadata == "" && p.firstMetadata(root) == nil {
			p.stillPublishes()
			harness.Broken("a document at "+root[0]+", the only one that Gemini CLI tries without resource_metadata", "none")
		}
	})

	s.once("compat.oauth.metadata-html", "serves no page in place of metadata", func(p *probe) {
		addresses := oauth.ResourceMetadataURLs(p.target.URL)
		if d, _ := p.published(); oauth.CheckAddress(p.target.URL, d.Issuer) == nil {
			addresses = append(addresses, oauth.ServerMetadataURLs(d.Issuer)...)
		}
		for _, address := range addresses {
			// A redirect that is not safe to follow leads no client to a document either.
			answer, err := oauth.FetchDocument(p.ctx, p.target.HTTP, p.target.URL, address)
			if _, unanswered := errors.AsType[*url.Error](err); err != nil && !unanswered {
				continue
			}
			if p.answered(answer, err).Status == http.StatusOK && !answer.IsMetadata() {
				p.stillPublishes()
				harness.Warn("metadata or 404, since clients parse any 200", fmt.Sprintf("200 %s from %s", answer.MediaType(), address))
			}
		}
		p.stillPublishes()
	})
}

func compatAddresses(s *suite) {
	s.once("compat.oauth.address", "advertises the address that was dialled", func(p *probe) {
		p.withOAuth()
		d, _ := p.published()
		addresses := []string{d.Challenge.ResourceMetadata, d.Issuer}
		if d.Resource != nil {
			p.fetchResourceMetadata()
			if resource := d.Resource.Resource; oauth.Canonical(resource) != oauth.Canonical(d.Endpoint) {
				harness.Warn("resource "+d.Endpoint+", which clients compare with the URL they were given", resource)
			}
		}
		if d.Server != nil {
			addresses = append(addresses, d.Server.Endpoints()...)
		}
		for _, address := range addresses {
			if lostTLS(d.Endpoint, address) {
				harness.Warn("https, as was dialled; a TLS proxy hides it from the server", address)
			}
		}
	})

	s.once("compat.oauth.cors", "answers a client in a web page", func(p *probe) {
		d := p.discovery()
		p.withOAuth()
		for _, address := range []string{d.ResourceURL, d.ServerURL} {
			p.expectCORS(http.MethodGet, address, http.Header{})
		}
		p.expectCORS(http.MethodOptions, d.Server.RegistrationEndpoint, http.Header{
			"Access-Control-Request-Method": {http.MethodPost}, "Access-Control-Request-Headers": {"content-type"},
		})
		p.expectCORS(http.MethodPost, d.Server.TokenEndpoint, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}})
	})
}

func (p *probe) expectChallenge(client, method string, header http.Header) {
	// The body stays unread: a GET may open a stream without end.
	answer, err := wire.Open(p.ctx, p.target.HTTP, wire.Request{Method: method, URL: p.target.URL, Header: header})
	harness.Try(err)
	_ = answer.Body.Close()
	if p.conclusive(answer.StatusCode); answer.StatusCode != http.StatusUnauthorized {
		p.stillAdmits()
		harness.Warn(fmt.Sprintf("401 for the %s by which %s looks for the challenge", method, client), answer.StatusCode)
	}
}

func (p *probe) expectCORS(method, address string, header http.Header) {
	if address == "" {
		return
	}
	header.Set("Origin", foreignOrigin)
	answer := p.answered(oauth.Send(p.ctx, p.target.HTTP, method, address, header, ""))
	allowed := slices.Contains([]string{"*", foreignOrigin}, answer.Header.Get("Access-Control-Allow-Origin"))
	if !allowed || method == http.MethodOptions && answer.Status/100 != 2 {
		p.stillPublishes()
		harness.Warn("Access-Control-Allow-Origin for a client in a web page", fmt.Sprintf("%d without it, for %s %s", answer.Status, method, address))
	}
}

// lostTLS reports whether an address has the endpoint's host, but not its HTTPS.
func lostTLS(endpoint, address string) bool {
	dialled, errDialled := url.Parse(endpoint)
	named, errNamed := url.Parse(address)
	return errDialled == nil && errNamed == nil && dialled.Scheme == "https" && named.Scheme == "http" &&
		strings.EqualFold(dialled.Hostname(), named.Hostname())
}
