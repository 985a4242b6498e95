package authorization

import (
	"net/url"
	"strings"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

// webRedirectURI is that of a hosted client.
const webRedirectURI = "https://app." + foreignHost + "/callback"

// plainRedirects are outside loopback, though all but the first begin like a loopback address.
var plainRedirects = []string{
	"http://" + foreignHost + "/callback",
	"http://localhost." + foreignHost + "/callback",
	"http://127.0.0.1." + foreignHost + "/callback",
	"http://localhost:8976@" + foreignHost + "/callback",
}

func redirects(s *suite) {
	s.once("oauth.redirect.scheme", "refuses plain HTTP outside loopback", (*probe).refusesPlainHTTP)

	s.once("oauth.redirect.exact", "does not redirect to look-alikes of the registered address", func(p *probe) {
		p.control()
		registered := harness.Must(url.Parse(p.client().RedirectURI))
		p.expectExactMatch(p.client(), append(pathLookAlikes(*registered), hostLookAlikes(*registered)...))
	})

	s.once("oauth.redirect.exact", "does not redirect to look-alikes of a hosted client's address", func(p *probe) {
		p.control()
		client := p.client()
		if !strings.HasPrefix(client.RedirectURI, "https://") {
			var err error
			if client, err = p.asControl().newClient(p.webMetadata(webRedirectURI)); err != nil {
				p.stillRegisters()
				harness.Skipf("the server registers no client at %s: %v", webRedirectURI, err)
			}
		}
		p.expectExactMatch(client, webLookAlikes(*harness.Must(url.Parse(client.RedirectURI))))
	})

	s.once("oauth.redirect.exact", "does not redirect for an unknown client", func(p *probe) {
		request := p.request()
		request.Params.Set("client_id", unknownToken())
		visit := p.visit(request)
		if visit.Callback != nil {
			harness.Broken("an error page, and no redirect", visit)
		}
		p.stillAuthorizes(request.Client, visit)
	})
}

func (p *probe) webMetadata(redirectURI string) oauth.ClientMetadata {
	metadata := p.metadata(redirectURI)
	metadata.ApplicationType = "web"
	return metadata
}

// refusesPlainHTTP accepts a refusal at registration or at authorization.
func (p *probe) refusesPlainHTTP() {
	var refusals []*login.Visit
	// earnsCode is nil for a refusal.
	earnsCode := func(metadata oauth.ClientMetadata) *login.Visit {
		client, err := p.newClient(metadata)
		if err != nil {
			return nil
		}
		p.control()
		visit := p.visit(p.session().NewRequest(p.ctx, client))
		if visit.Code() == "" {
			refusals = append(refusals, visit)
			return nil
		}
		return visit
	}
	for _, plain := range plainRedirects {
		if visit := earnsCode(p.metadata(plain)); visit != nil {
			harness.Broken("no code for "+plain, visit)
		}
	}
	// OpenID Connect Registration §2 lets a web client use plain HTTP, against MCP's rule.
	if visit := earnsCode(p.webMetadata(plainRedirects[0])); visit != nil {
		harness.Warn("no code for plain HTTP, also with application_type web", visit)
		return
	}
	if len(refusals) <= len(plainRedirects) {
		p.stillRegisters()
	}
	if len(refusals) > 0 {
		p.stillAuthorizes(p.client(), refusals...)
	}
}

// expectExactMatch wants neither a code for any of the addresses, nor a redirect to one.
func (p *probe) expectExactMatch(client *oauth.Client, lookAlikes []string) {
	var refusals []*login.Visit
	for _, unregistered := range lookAlikes {
		request := p.session().NewRequest(p.ctx, client)
		request.Params.Set("redirect_uri", unregistered)
		visit := p.expectNoCode(request, "the unregistered "+unregistered)
		if to := visit.Callback; to != nil && (login.WithoutQuery(to.String()) != login.WithoutQuery(client.RedirectURI) || to.Query().Has("mcpconform")) {
			harness.Broken("an error page, and no redirect to the unregistered "+unregistered, visit)
		}
		refusals = append(refusals, visit)
	}
	p.stillAuthorizes(client, refusals...)
}

// pathLookAlikes pass a comparison of prefixes, or one that ignores the query.
func pathLookAlikes(registered url.URL) []string {
	longer, parent, queried := registered, registered, registered
	longer.Path += "/mcpconform"
	parent.Path += "/../elsewhere"
	queried.RawQuery = strings.TrimPrefix(registered.RawQuery+"&mcpconform=1", "&")
	return []string{longer.String(), parent.String(), queried.String()}
}

// hostLookAlikes lead to a foreign host. The last two begin like the registered one.
func hostLookAlikes(registered url.URL) []string {
	foreign, suffixed, asUser := registered, registered, registered
	foreign.Host = foreignHost
	suffixed.Host = strings.ReplaceAll(registered.Hostname(), ":", "0") + "." + foreignHost
	asUser.User, asUser.Host = url.User(registered.Hostname()), foreignHost
	if port := registered.Port(); port != "" {
		suffixed.Host += ":" + port
		asUser.User = url.UserPassword(registered.Hostname(), port)
	}
	return []string{foreign.String(), suffixed.String(), asUser.String()}
}

// webLookAlikes vary what only a loopback address may vary, or what a wildcard would admit.
func webLookAlikes(registered url.URL) []string {
	subdomain, plain := registered, registered
	subdomain.Host = "mcpconform." + registered.Host
	plain.Scheme = "http"
	return []string{subdomain.String(), withHost(registered.String(), "", "51004"), plain.String()}
}
