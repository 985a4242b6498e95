package authorization

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
)

func resourceMetadata(s *suite) {
	s.each("oauth.prm.location", "leads to the resource metadata", func(p *probe) {
		binds := p.speaks(p.revision) && p.usesOAuth()
		if p.revision == mcp.Rev20250618 || !p.door().Admitted() {
			knock := p.refusal()
			if knock.Challenge().ResourceMetadata != "" {
				return
			}
			if p.revision == mcp.Rev20250618 {
				p.stillAdmits()
				breach(binds, "resource_metadata in the challenge", challenged(knock))
			}
		}
		if addresses := oauth.ResourceMetadataURLs(p.target.URL); p.firstMetadata(addresses) == nil {
			p.stillAdmits()
			breach(binds, "resource_metadata in the challenge, or a document at "+strings.Join(addresses, " or "), "neither")
		}
	})

	s.once("oauth.prm.document", "finds a resource document that names an authorization server", func(p *probe) {
		const want = "200 application/json with resource and authorization_servers"
		d, step := p.published()
		if step != nil && step.Requirement == "oauth.prm.document" {
			p.showFetches(cmp.Or(d.ResourceURL, d.Challenge.ResourceMetadata))
			harness.Broken(want, step.Err)
		}
		expectJSON(p.fetchResourceMetadata(), http.StatusOK)
	})

	s.once("oauth.prm.resource", "finds the endpoint's own URL as the resource", func(p *probe) {
		p.fetchResourceMetadata()
		d, _ := p.published()
		resource, endpoint := oauth.Canonical(d.Resource.Resource), oauth.Canonical(d.Endpoint)
		switch {
		case resource == "":
			harness.Untested("mend what oauth.prm.document reports", "the document has no resource")
		case resource != endpoint:
			isParent := d.CheckResource() == nil && strings.HasPrefix(endpoint, resource)
			breach(!isParent, "resource "+d.Endpoint, d.Resource.Resource)
		}
	})
}

func serverMetadata(s *suite) {
	s.each("oauth.as.metadata", "finds the authorization server's metadata", func(p *probe) {
		if p.revision == mcp.Rev20250326 {
			p.metadataAtOrigin()
			return
		}
		d, step := p.published()
		if d.Resource == nil && d.ServerURL == "" {
			p.undiscovered(step, "oauth.prm.location", "no authorization server is named")
		}
		if step != nil && step.Requirement == "oauth.as.metadata" {
			p.showFetches(oauth.ServerMetadataURLs(d.Issuer)...)
			harness.Broken("200 application/json with issuer and both endpoints", step.Err)
		}
		expectServerMetadata(p.fetchServerMetadata())
		if standard := oauth.ServerMetadataURLs(d.Issuer)[0]; p.revision == mcp.Rev20250618 && d.ServerURL != standard {
			// A server that also speaks a later revision is right by that one's rules.
			onlyThis := p.speaks(p.revision) && !p.speaksSince(mcp.Rev20251125)
			breach(onlyThis, "metadata at "+standard+" for clients of this revision", "only "+d.ServerURL)
		}
	})

	s.once("oauth.as.issuer", "finds the issuer that it looked up", func(p *probe) {
		p.fetchServerMetadata()
		d, _ := p.published()
		if d.CheckIssuer() != nil {
			harness.Broken(fmt.Sprintf("issuer %q", d.Issuer), fmt.Sprintf("%q", d.Server.Issuer))
		}
		if strings.ContainsAny(d.Server.Issuer, "?#") {
			harness.Broken("an issuer without query or fragment", d.Server.Issuer)
		}
	})
}

func serverFeatures(s *suite) {
	s.once("oauth.as.https", "finds only HTTPS endpoints", func(p *probe) {
		d, step := p.published()
		if step == nil || step.Requirement != "oauth.as.https" || d.Server != nil {
			p.fetchServerMetadata()
		}
		addresses := []string{d.Issuer}
		if d.Server != nil {
			addresses = slices.Concat(addresses, d.Server.Endpoints(), otherEndpoints(d.Server))
		}
		for _, address := range addresses {
			secure := strings.HasPrefix(oauth.Origin(address), "https://")
			switch {
			case oauth.CheckAddress(d.Endpoint, address) != nil, !secure && !oauth.IsLoopback(address):
				harness.Broken("an HTTPS address that clients can reach", address)
			case !secure:
				harness.Note("plain HTTP on loopback; a deployment needs HTTPS")
			}
		}
	})

	s.once("oauth.pkce.advertised", "finds S256 advertised", func(p *probe) {
		if methods := p.server().ChallengeMethods; !slices.Contains(methods, "S256") {
			breach(p.speaksSince(mcp.Rev20251125), "S256 in code_challenge_methods_supported", methods)
		}
	})

	s.once("oauth.dcr.offered", "finds dynamic registration", func(p *probe) {
		if p.server().RegistrationEndpoint == "" {
			harness.Broken("a registration_endpoint", "none")
		}
	})

	s.once("oauth.cimd.offered", "finds client metadata documents supported", func(p *probe) {
		if !p.server().ReadsClientMetadata {
			harness.Broken("client_id_metadata_document_supported: true", "absent or false")
		}
	})
}

// otherEndpoints lists those that the harness never dials, such as that of introspection.
func otherEndpoints(server *oauth.ServerMetadata) []string {
	var addresses []string
	for _, name := range slices.Sorted(maps.Keys(server.Extra)) {
		if address, _ := server.Extra[name].(string); address != "" && strings.HasSuffix(name, "_endpoint") {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// metadataAtOrigin looks where clients of 2025-03-26 do, which know no resource metadata.
func (p *probe) metadataAtOrigin() {
	address := oauth.ServerMetadataURLs(oauth.Origin(p.target.URL))[0]
	answer := p.firstMetadata([]string{address})
	if answer == nil {
		p.stillPublishes()
		breach(false, "metadata at "+address+" for clients of this revision", "none")
	}
	expectServerMetadata(answer)
}

func expectServerMetadata(answer *oauth.Response) {
	expectJSON(answer, http.StatusOK)
	var server oauth.ServerMetadata
	if err := answer.Decode(&server); err != nil {
		harness.Broken("fields of the types that RFC 8414 gives them", err)
	}
	for _, field := range [][2]string{
		{"issuer", server.Issuer},
		{"authorization_endpoint", server.AuthorizationEndpoint},
		{"token_endpoint", server.TokenEndpoint},
		{"response_types_supported", strings.Join(server.ResponseTypes, " ")},
	} {
		if field[1] == "" {
			harness.Broken(field[0]+" in "+answer.URL, "none")
		}
	}
}

func expectJSON(answer *oauth.Response, status int) {
	if answer.Status != status || answer.MediaType() != mcp.MediaJSON {
		harness.Broken(fmt.Sprintf("%d %s", status, mcp.MediaJSON), fmt.Sprintf("%d %s from %s", answer.Status, answer.MediaType(), answer.URL))
	}
}
