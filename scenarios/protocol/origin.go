package protocol

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/harness"
)

const (
	foreignHost   = "rebinding.invalid"
	foreignOrigin = "http://" + foreignHost
)

func origin(p *probe) {
	client := p.shared()
	reply := p.withHeader(client, "Origin", foreignOrigin)
	want := "a refusal of Origin: " + foreignOrigin
	if p.revision >= mcp.Rev20251125 {
		want = "403 for Origin: " + foreignOrigin
	}
	if !p.onLoopback() {
		// A public server may choose to allow every origin, and another Host would be another site.
		if served(reply) {
			p.warn(reply, want, reply.String())
			return
		}
		p.require(p.refusesOrigin(reply), want, reply)
		return
	}

	// After DNS rebinding, a browser names the attacker's site in both headers.
	host := foreignHost
	if port := p.endpoint().Port(); port != "" {
		host = net.JoinHostPort(host, port)
	}
	rebound := p.send(client, setHeader(setHeader(p.ordinary(client), "Host", host), "Origin", p.endpoint().Scheme+"://"+host))
	switch {
	case served(reply) && served(rebound):
		p.broken(reply, want, "a result, and also with the matching Host, as after DNS rebinding")
	case served(reply):
		p.broken(reply, want, "a result; only a foreign Host is refused, which stops DNS rebinding but not a request from another site")
	case served(rebound):
		p.broken(rebound, "a refusal of the foreign Host "+host+" with the matching Origin, as after DNS rebinding",
			"a result; a foreign Origin alone is refused, so the guard only compares the two")
	}
	p.require(p.refusesOrigin(reply), want, reply)
}

func (p *probe) refusesOrigin(reply *mcp.Reply) bool {
	return reply.Status == http.StatusForbidden || (p.revision < mcp.Rev20251125 && !served(reply))
}

func (p *probe) endpoint() *url.URL { return harness.Must(url.Parse(p.target.URL)) }

func (p *probe) onLoopback() bool {
	host := strings.ToLower(p.endpoint().Hostname())
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || address.IsUnspecified() || strings.HasSuffix("."+host, ".localhost")
}
