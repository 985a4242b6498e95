package authorization

import (
	"cmp"
	"fmt"
	"net"
	"net/url"

	"example.com/mcpconform/clients/oauth"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

func loopbackPorts(s *suite) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		s.once("oauth.redirect.loopback-port", "allows any port on "+host, func(p *probe) {
			p.expectAnyPort(host, "a code at another port than was registered")
		})
	}

	s.once("compat.oauth.localhost-port", "allows any port on localhost", func(p *probe) {
		p.expectAnyPort("localhost", "a code at another port than was registered, as Claude Code and Gemini CLI pick a new one each time")
	})
}

func (p *probe) expectAnyPort(host, want string) {
	client := p.loopbackClient(host)
	request, moved := p.session().NewRequest(p.ctx, client), withHost(client.RedirectURI, "", "51004")
	request.Params.Set("redirect_uri", moved)
	switch visit := p.visit(request); {
	case visit.Code() == "":
		p.stillAuthorizes(client, visit)
		harness.Broken(want, visit)
	case login.WithoutQuery(visit.Callback.String()) != moved:
		harness.Broken(want, fmt.Sprintf("%s, where nobody listens", visit))
	}
}

// loopbackClient returns a client whose redirect URI is on the host.
func (p *probe) loopbackClient(host string) *oauth.Client {
	p.control()
	address := withHost(login.DefaultRedirectURI, host, "8976")
	// A client registered by hand may not be a native one, and only those may vary the port.
	if own := p.client(); own.RedirectURI == address && p.session().Identity.ID == "" {
		return own
	}
	if p.discovery().Server.RegistrationEndpoint == "" {
		harness.Untested("", "this needs a client that is known to be native, and the server registers none")
	}
	client, err := p.asControl().newClient(p.metadata(address))
	if err != nil {
		p.stillRegisters()
		harness.Skipf("the server registers no client at %s: %v", address, err)
	}
	return client
}

// withHost replaces the port of an address, and its host unless that is empty.
func withHost(address, host, port string) string {
	u := harness.Must(url.Parse(address))
	u.Host = net.JoinHostPort(cmp.Or(host, u.Hostname()), port)
	return u.String()
}
